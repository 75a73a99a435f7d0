//! `plan.json`: everything that was fixed before a run, so that its folder can be read anywhere.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Protocol;
use crate::digest::sha256_of_json;
use crate::environment::{Candidate, Difference, Manifest, ServerSpec};
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::suite::Suite;

/// The version of the run folder's format. A new one needs a migration, and a fixture under `tests/fixtures`.
///
/// 1: `plan.json`, `attempts.jsonl` and `events.jsonl`.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub format: u32,
    pub tool_version: String,
    pub id: String,
    pub created: DateTime<Utc>,
    /// Absent when the answers were made elsewhere.
    pub manifest: Option<Manifest>,
    /// What differed from the frozen manifest without being drift.
    pub tolerated: Vec<Difference>,
    pub candidates: Vec<String>,
    pub protocol: Protocol,
    /// The ids of the cases that are asked.
    pub cases: Vec<String>,
    /// How many requests make the run complete.
    pub requests: u64,
    pub criteria_sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// The candidate that the run's others are held against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub against: Option<String>,
    pub suite: Suite,
}

/// The run to be held against, and on what terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub run: String,
    /// In place of the suite's.
    pub margin: Option<f64>,
    /// The latency ratio beyond which a pair has regressed.
    pub max_slowdown: Option<f64>,
    pub stop_early: bool,
}

fn criteria_sha256(suite: &Suite, baseline: Option<&Baseline>) -> String {
    let of_suite = sha256_of_json(&(&suite.regression, &suite.accept));
    baseline.map(|baseline| sha256_of_json(&(&of_suite, baseline))).unwrap_or(of_suite)
}

impl Plan {
    /// A plan that asks every selected case of every candidate in every mode. Its folder gives it an id.
    pub fn new(suite: Suite, protocol: Protocol, candidates: Vec<String>, cases: Vec<String>) -> Self {
        let each = cases.len() as u64 * u64::from(protocol.repeats) + u64::from(protocol.cold);
        Self {
            format: FORMAT,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            id: String::new(),
            created: Utc::now(),
            manifest: None,
            tolerated: Vec::new(),
            requests: each * (candidates.len() * protocol.modes.len()) as u64,
            criteria_sha256: criteria_sha256(&suite, None),
            baseline: None,
            against: None,
            candidates,
            protocol,
            cases,
            suite,
        }
    }

    #[must_use]
    pub fn held_against(self, baseline: Baseline) -> Self {
        Self {
            criteria_sha256: criteria_sha256(&self.suite, Some(&baseline)),
            baseline: Some(baseline),
            ..self
        }
    }

    /// Whether `suite` has the margin, view and acceptance criteria that were fixed before the run.
    pub fn fixed_criteria_of(&self, suite: &Suite) -> bool {
        self.criteria_sha256 == criteria_sha256(suite, self.baseline.as_ref())
    }

    /// The margin that was given for the run, or else that of the suite that judges it.
    pub fn margin_under(&self, suite: &Suite) -> f64 {
        self.baseline.as_ref().and_then(|baseline| baseline.margin).unwrap_or(suite.regression.margin)
    }

    pub fn stops_early(&self) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.stop_early)
    }

    /// The server that a candidate was measured on.
    pub fn server_of(&self, candidate: &str) -> Option<&ServerSpec> {
        Some(self.manifest.as_ref()?.server_of(self.candidate(candidate)?))
    }

    pub fn candidate(&self, name: &str) -> Option<&Candidate> {
        self.manifest.as_ref()?.candidates.iter().find(|candidate| candidate.name == name)
    }

    /// The name of the prompt that a candidate was given, unless it is the suite's default.
    pub fn prompt_of(&self, candidate: &str) -> Option<&str> {
        self.candidate(candidate)?.prompt.as_deref()
    }

    /// The positions in the suite of the cases that are asked.
    pub fn case_indices(&self) -> Vec<usize> {
        let positions: HashMap<&str, usize> =
            self.suite.cases.iter().map(|case| &*case.id).zip(0..).collect();
        self.cases.iter().filter_map(|id| positions.get(id.as_str()).copied()).collect()
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let text = read_text(path)?;
        let parsed = serde_json::from_str::<Self>(&text);
        let format = match &parsed {
            Ok(plan) => plan.format,
            Err(_) => serde_json::from_str::<Versioned>(&text).map_or(FORMAT, |plan| plan.format),
        };
        if format != FORMAT {
            return Err(Error::input(format!(
                "the run has format {format}, and this release reads format {FORMAT}"
            ))
            .at(path.display())
            .help("upgrade jsonassay"));
        }
        parsed.map_err(|cause| {
            Error::input(format!("the plan is damaged: {cause}"))
                .at(path.display())
                .help("restore the file from a backup")
        })
    }
}
