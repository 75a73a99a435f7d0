//! A run with every request judged in every view. Raw text stays on disk.

use std::collections::{BTreeMap, HashMap};

use super::Request;
use super::intake::Intake;
use crate::error::Result;
use crate::judge::Judge;
use crate::record::{Event, Logged, Run};
use crate::spelled_enum;
use crate::stats::{Rate, Tally, rate};
use crate::suite::{Metric, Mode, Split, Suite, View};

spelled_enum! {
    /// Whether every planned request was made.
    Status {
        Complete = "complete",
        Incomplete = "incomplete",
        /// It ended once its comparison was settled, and so is partial.
        StoppedEarly = "stopped_early",
    }
}

/// What is never mixed in one figure. The order of the fields is the order of a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    pub cold: bool,
    pub split: Split,
    pub mode: Mode,
    pub candidate: usize,
}

pub struct Judged<'a> {
    pub run: &'a Run,
    /// The run's own suite, or another that judges the same questions.
    pub suite: &'a Suite,
    pub judge: Judge<'a>,
    pub events: Vec<Logged>,
    /// In the order in which their first attempts ended. Cases that `suite` lacks are left out.
    pub requests: Vec<Request>,
    /// How many requests have had their last attempt.
    pub finished: u64,
}

impl<'a> Judged<'a> {
    pub fn new(run: &'a Run, suite: &'a Suite) -> Result<Self> {
        Self::of_cases(run, suite, |_| true)
    }

    /// Judges only the cases that are wanted.
    pub fn of_cases(run: &'a Run, suite: &'a Suite, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (judge, events) = (Judge::new(suite)?, run.events()?);
        let cases: HashMap<&str, usize> =
            suite.cases.iter().map(|case| &*case.id).zip(0..).filter(|(id, _)| wanted(id)).collect();
        let (mut intake, mut finished) = (Intake::new(&judge, &run.plan), 0);
        run.for_each_attempt(&events, |offset, attempt| {
            finished += u64::from(attempt.retry.is_none());
            let case = cases.get(attempt.request.case.as_str());
            case.map_or(Ok(()), |&case| intake.add(offset, attempt, case))
        })?;
        let requests = intake.finish();
        Ok(Self { run, suite, judge, events, requests, finished })
    }

    pub fn status(&self) -> Status {
        if self.finished >= self.run.plan.requests {
            Status::Complete
        } else if self.events.iter().any(|logged| logged.event == Event::StoppedEarly) {
            Status::StoppedEarly
        } else {
            Status::Incomplete
        }
    }

    /// The requests of each candidate in each mode, without cold starts, and with those of one case together.
    pub fn series(&self) -> BTreeMap<(usize, Mode), Vec<&Request>> {
        let plan = &self.run.plan;
        let mut series: BTreeMap<_, Vec<&Request>> = BTreeMap::new();
        // Answers made elsewhere need not cover every mode.
        if plan.manifest.is_some() {
            for &mode in &plan.protocol.modes {
                series.extend((0..plan.candidates.len()).map(|candidate| ((candidate, mode), Vec::new())));
            }
        }
        for request in self.requests.iter().filter(|request| !request.cold) {
            series.entry((request.candidate, request.mode)).or_default().push(request);
        }
        series.values_mut().for_each(|requests| requests.sort_by_key(|request| request.case));
        series
    }

    /// Each group's requests, with those of one case together.
    pub fn groups(&self) -> BTreeMap<GroupKey, Vec<&Request>> {
        let mut groups: BTreeMap<GroupKey, Vec<&Request>> = BTreeMap::new();
        for request in &self.requests {
            let Request { cold, mode, candidate, case, .. } = *request;
            groups
                .entry(GroupKey { cold, split: self.suite.cases[case].split, mode, candidate })
                .or_default()
                .push(request);
        }
        groups.values_mut().for_each(|requests| requests.sort_by_key(|request| request.case));
        groups
    }

    /// The most that a candidate held in the server's memory.
    pub fn memory_bytes(&self, candidate: &str) -> Option<u64> {
        let mut visitor = "";
        let held = self.events.iter().filter_map(|logged| match &logged.event {
            Event::VisitStarted(start) => {
                visitor = &start.candidate;
                None
            }
            Event::Loaded { resident, .. } if visitor == candidate => Some(resident.as_ref()?.memory_bytes),
            _ => None,
        });
        held.max().filter(|&bytes| bytes > 0)
    }

    /// Whether a case's requests are in a metric's denominator.
    pub fn applies(&self, metric: Metric, case: usize) -> bool {
        let has_key = || self.suite.cases[case].has_key();
        match metric {
            Metric::Syntax | Metric::Schema | Metric::Rules => true,
            Metric::Review => self.judge.has_review_flag(),
            Metric::Semantic | Metric::SilentWrong => has_key(),
            Metric::Critical => has_key() && self.judge.has_critical(),
        }
    }

    /// Whether a request is right or, where its case has no key, at least passes schema and rules.
    pub fn succeeds(&self, request: &Request, view: View) -> bool {
        let metric =
            if self.applies(Metric::Semantic, request.case) { Metric::Semantic } else { Metric::Rules };
        request.views[view].counts(metric)
    }

    /// A metric's rate over requests in which those of one case stand together.
    pub fn metric_rate(&self, requests: &[&Request], view: View, metric: Metric) -> Option<Rate> {
        rate_by_case(requests, |request| {
            self.applies(metric, request.case).then(|| request.views[view].counts(metric))
        })
    }
}

pub(super) fn by_case<'r, 'a>(requests: &'r [&'a Request]) -> impl Iterator<Item = &'r [&'a Request]> {
    requests.chunk_by(|a, b| a.case == b.case)
}

/// The rate of `counts`, over the requests for which it gives an answer.
pub(super) fn rate_by_case(requests: &[&Request], counts: impl Fn(&Request) -> Option<bool>) -> Option<Rate> {
    rate(by_case(requests).map(|case| tally(case, &counts)))
}

pub(super) fn tally(case: &[&Request], counts: impl Fn(&Request) -> Option<bool>) -> Tally {
    let mut tally = Tally::default();
    case.iter().filter_map(|request| counts(request)).for_each(|passed| tally.record(passed));
    tally
}
