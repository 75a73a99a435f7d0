//! The GPUs of this machine, behind a seam, and what they went through during a visit.

mod nvml;
mod watch;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(super) use nvml::Nvidia;
pub use watch::GpuWatch;

use crate::spelled_enum;
use crate::suite::Mode;

/// The share of its time from which a GPU, or a process on it, counts as working.
const WORKING_PERCENT: u32 = 10;

spelled_enum! {
    /// Why a GPU lowered its clocks.
    Throttle {
        Heat = "heat",
        /// The board's own protection, against heat or a failing supply.
        Hardware = "hardware",
        /// What most cards do under any full load.
        PowerLimit = "power limit",
    }
}

pub(super) trait Gpus: Send + Sync {
    /// One reading for each device, always in the same order.
    fn read(&self) -> Vec<Reading>;

    fn are_idle(&self) -> bool {
        self.read().iter().all(|reading| reading.busy_percent.is_none_or(|busy| busy < WORKING_PERCENT))
    }
}

/// One device at one moment. What it cannot tell is absent.
#[derive(Debug, Clone, Default)]
pub(super) struct Reading {
    pub memory_mib: Option<u64>,
    pub temperature_c: Option<u32>,
    pub busy_percent: Option<u32>,
    pub throttled: Vec<Throttle>,
    /// A counter that only grows.
    pub energy_mj: Option<u64>,
    pub processes: Vec<Holder>,
}

/// A process with a context on a device.
#[derive(Debug, Clone, Copy)]
pub(super) struct Holder {
    pub id: u32,
    /// It computes, or draws hard. A desktop at rest does neither.
    pub is_user: bool,
}

/// A visit on the devices that held the server. What could not be measured is absent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuUse {
    pub peak_memory_mib: Option<u64>,
    pub peak_temperature_c: Option<u32>,
    pub throttled: BTreeSet<Throttle>,
    /// Absent where the server's processes cannot be told from others, as in most containers.
    pub other_processes: Option<BTreeSet<String>>,
    /// Of the whole visit, with its loads and warm-ups.
    pub energy_mj: Option<u64>,
    /// While each mode's requests were in flight.
    pub mode_energy_mj: BTreeMap<Mode, u64>,
}

impl GpuUse {
    /// Throttling that another day or another case would not have had.
    pub fn was_slowed(&self) -> bool {
        self.throttled.iter().any(|&reason| reason != Throttle::PowerLimit)
    }

    pub fn was_shared(&self) -> bool {
        self.other_processes.as_ref().is_some_and(|others| !others.is_empty())
    }
}
