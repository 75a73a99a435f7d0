//! What changed between two probes.

use std::collections::HashMap;

use serde::Serialize;

use super::report::{CandidateReport, Finding, Report};
use super::verdict::Status;
use crate::error::{Error, Result};
use crate::spelled_enum;
use crate::words::count;

spelled_enum! {
    Direction {
        Worse = "worse",
        Better = "better",
        /// One side was not settled, or both fail in their own way.
        Unclear = "unclear",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub old: String,
    pub new: String,
    pub pairs: Vec<Pair>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    pub candidate: String,
    pub against: String,
    pub old_server: String,
    pub new_server: String,
    /// How many probes or constraints both have.
    pub compared: usize,
    /// How many only one of them has.
    pub unmatched: usize,
    pub summary: String,
    /// The worse ones first.
    pub changes: Vec<StatusChange>,
}

#[derive(Debug, Clone, Serialize)]
pub struct StatusChange {
    pub direction: Direction,
    pub old: Finding,
    pub new: Finding,
}

impl Comparison {
    /// Pairs candidates by name. Where a side has only one, it is paired with each of the other side.
    pub fn new(old: &Report, new: &Report) -> Result<Self> {
        let pairs_all = old.candidates.len() == 1 || new.candidates.len() == 1;
        let all =
            new.candidates.iter().flat_map(|after| old.candidates.iter().map(move |before| (before, after)));
        let pairs: Vec<Pair> = all
            .filter(|(before, after)| pairs_all || before.name == after.name)
            .map(|(before, after)| pair((old, before), (new, after)))
            .collect();
        if pairs.iter().all(|pair| pair.compared == 0) {
            return Err(Error::input(format!(
                "the probes {} and {} have nothing in common",
                old.probe, new.probe
            ))
            .help(
                "compare probes of the same keywords or the same suite, with candidates of the same names",
            ));
        }
        Ok(Self { old: old.probe.clone(), new: new.probe.clone(), pairs })
    }
}

fn findings<'r>((report, candidate): (&'r Report, &CandidateReport)) -> Vec<&'r Finding> {
    report.findings.iter().filter(|finding| finding.candidate == candidate.name).collect()
}

fn pair(old: (&Report, &CandidateReport), new: (&Report, &CandidateReport)) -> Pair {
    let before: HashMap<_, _> =
        findings(old).into_iter().map(|finding| (finding.identity(), finding)).collect();
    let after = findings(new);
    let both: Vec<_> = after.iter().filter_map(|&new| Some((*before.get(&new.identity())?, new))).collect();
    let mut changes: Vec<_> = both
        .iter()
        .filter(|(old, new)| old.status != new.status)
        .map(|&(old, new)| StatusChange {
            direction: direction(old.status, new.status),
            old: old.clone(),
            new: new.clone(),
        })
        .collect();
    changes.sort_by_key(|change| change.direction);
    let number = |direction| changes.iter().filter(|change| change.direction == direction).count();
    let unmatched = before.len() + after.len() - 2 * both.len().min(before.len());
    let mut summary = match changes.len() {
        0 => format!("No change in {}.", count(both.len(), "finding")),
        changed => format!(
            "{changed} of {} changed: {} worse, {} better, {} unclear.",
            count(both.len(), "finding"),
            number(Direction::Worse),
            number(Direction::Better),
            number(Direction::Unclear)
        ),
    };
    if unmatched > 0 {
        summary += &format!(" Only one of the two has another {unmatched}.");
    }
    Pair {
        candidate: new.1.name.clone(),
        against: old.1.name.clone(),
        old_server: old.1.server.clone(),
        new_server: new.1.server.clone(),
        compared: both.len(),
        unmatched,
        summary,
        changes,
    }
}

fn direction(old: Status, new: Status) -> Direction {
    // The least and the most harm that a status stands for. An inconclusive schema was at least accepted.
    let harm = |status| match status {
        Status::Enforced => (0, 0),
        Status::Ignored | Status::OverConstrained => (1, 1),
        Status::Inconclusive => (0, 1),
        Status::Dropped | Status::Rejected => (2, 2),
        Status::Crashed => (3, 3),
        Status::Skipped => (0, 3),
    };
    match (harm(old), harm(new)) {
        ((_, before), (after, _)) if after > before => Direction::Worse,
        ((before, _), (_, after)) if after < before => Direction::Better,
        _ => Direction::Unclear,
    }
}
