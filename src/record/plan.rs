//! `plan.json`: everything that was fixed before a run, so that its folder can be read anywhere.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::Protocol;
use crate::digest::sha256_of_json;
use crate::environment::{Candidate, Difference, Manifest};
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
    pub suite: Suite,
}

/// The hash of a suite's margin, view and acceptance criteria.
pub fn criteria_sha256(suite: &Suite) -> String {
    sha256_of_json(&(&suite.regression, &suite.accept))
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
            criteria_sha256: criteria_sha256(&suite),
            candidates,
            protocol,
            cases,
            suite,
        }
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
