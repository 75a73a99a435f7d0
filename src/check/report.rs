//! What `check` found.

use indexmap::IndexMap;
use serde::Serialize;

use crate::error::Error;
use crate::spelled_enum;

/// The most findings of one sort that are listed. The rest are counted.
const LISTED: usize = 10;

spelled_enum! {
    Severity {
        /// The suite would give wrong numbers.
        Fault = "fault",
        Advice = "advice",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub place: String,
    pub message: String,
    pub help: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    /// Faults come first.
    pub findings: Vec<Finding>,
    /// How many fabricated answers the judge was tested with.
    pub fabricated: usize,
    /// For each sort of finding, how many there were and where the last listed one is.
    #[serde(skip)]
    sorts: IndexMap<&'static str, (usize, usize)>,
}

impl Report {
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Fault)
    }

    pub(super) fn fault(
        &mut self,
        sort: &'static str,
        place: &str,
        message: String,
        help: impl Into<String>,
    ) {
        self.add(
            sort,
            Finding { severity: Severity::Fault, place: place.to_owned(), message, help: help.into() },
        );
    }

    pub(super) fn advise(
        &mut self,
        sort: &'static str,
        place: &str,
        message: String,
        help: impl Into<String>,
    ) {
        self.add(
            sort,
            Finding { severity: Severity::Advice, place: place.to_owned(), message, help: help.into() },
        );
    }

    pub(super) fn error(&mut self, sort: &'static str, place: &str, error: Error) {
        self.fault(sort, place, error.message, error.help.unwrap_or_default());
    }

    fn add(&mut self, sort: &'static str, finding: Finding) {
        let (count, last) = self.sorts.entry(sort).or_default();
        *count += 1;
        if *count <= LISTED {
            *last = self.findings.len();
            self.findings.push(finding);
        }
    }

    pub(super) fn finish(mut self) -> Self {
        for &(count, last) in self.sorts.values().filter(|(count, _)| *count > LISTED) {
            self.findings[last].message += &format!(" (and {} more like this)", count - LISTED);
        }
        self.findings.sort_by_key(|finding| finding.severity);
        self
    }
}
