//! One line of `events.jsonl`: what happened around the attempts.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::RequestId;
use crate::environment::{GpuUse, ServerSpec};
use crate::probe::Canary;
use crate::server::Resident;
use crate::suite::Mode;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Logged {
    pub at: DateTime<Utc>,
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    VisitStarted(VisitStart),
    Loaded {
        visit: u32,
        load_us: u64,
        resident: Option<Resident>,
    },
    /// An unscored request that shows whether a schema constrains the candidate.
    Canary {
        visit: u32,
        candidate: String,
        canary: Canary,
    },
    VisitEnded(VisitEnd),
    /// The stack changed. The attempts of `visit` may come from another stack, so they count for nothing.
    Drifted {
        visit: Option<u32>,
        details: Vec<String>,
    },
    /// The server went away during an attempt, which is sent again at no cost to the retry budget.
    Interrupted {
        request: RequestId,
        attempt: u32,
        error: Option<String>,
    },
    /// The candidate's managed server had died, and was started again.
    Restarted {
        candidate: String,
    },
    Waited {
        reason: String,
        seconds: u64,
    },
    Resumed {
        tool_version: String,
    },
    /// The run is over, without the requests that its stop rule had no need of.
    StoppedEarly,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VisitStart {
    /// From 1, and never used twice in a run.
    pub visit: u32,
    pub candidate: String,
}

/// What else could have disturbed a visit's timings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct VisitEnd {
    pub visit: u32,
    /// Models that were in the server's memory beside the candidate.
    pub other_models: Vec<String>,
    /// The cores that other processes kept busy for a twentieth of the time, where the server is on this machine.
    pub other_cores: Option<f64>,
    /// The candidate's new placement, if it moved between GPU and CPU while it was loaded.
    pub moved_to: Option<Resident>,
    /// Present where the server ran on an NVIDIA GPU of this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<GpuUse>,
}

impl VisitEnd {
    /// Other processes' load, if it was enough to put the timings in doubt.
    pub fn busy_cores(&self, server: &ServerSpec) -> Option<f64> {
        self.other_cores.filter(|&cores| cores >= server.busy_threshold())
    }

    pub fn was_disturbed(&self, server: &ServerSpec) -> bool {
        !self.other_models.is_empty()
            || self.busy_cores(server).is_some()
            || self.gpu.as_ref().is_some_and(|used| used.was_shared() || used.was_slowed())
    }

    /// What a mode's requests took, if the candidate is known to have had the GPU to itself.
    pub fn own_energy_mj(&self, mode: Mode) -> Option<u64> {
        let used = self.gpu.as_ref()?;
        let was_alone = self.other_models.is_empty() && used.other_processes.as_ref()?.is_empty();
        used.mode_energy_mj.get(&mode).copied().filter(|&spent| was_alone && spent > 0)
    }
}

/// The visits during which the stack changed.
pub(super) fn void_visits(events: &[Logged]) -> HashSet<u32> {
    let drifted = |logged: &Logged| match logged.event {
        Event::Drifted { visit, .. } => visit,
        _ => None,
    };
    events.iter().filter_map(drifted).collect()
}

/// The canaries that count, each with its candidate.
pub fn canaries(events: &[Logged]) -> impl Iterator<Item = (&str, &Canary)> {
    let void = void_visits(events);
    events.iter().filter_map(move |logged| match &logged.event {
        Event::Canary { visit, candidate, canary } if !void.contains(visit) => Some((&**candidate, canary)),
        _ => None,
    })
}
