//! One line of `events.jsonl`: what happened around the attempts.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::RequestId;
use crate::server::Resident;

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
    /// The mean number of cores that other processes kept busy, where the server is on this machine.
    pub other_cores: Option<f64>,
    /// The candidate's new placement, if it moved between GPU and CPU while it was loaded.
    pub moved_to: Option<Resident>,
}

impl VisitEnd {
    /// Other processes' load from which timings are in doubt: this share of the cores, and at least half a core.
    pub fn busy_threshold(cores: Option<usize>) -> f64 {
        (cores.unwrap_or(1) as f64 / 8.0).max(0.5)
    }
}
