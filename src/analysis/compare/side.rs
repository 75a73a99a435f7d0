//! One run as a comparison reads it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::RunLabel;
use super::matching::Roster;
use crate::analysis::assessment::doubts_about_terms;
use crate::analysis::doubts::doubts;
use crate::analysis::{Doubt, Judged, Request};
use crate::environment::ServerSpec;
use crate::record::Event;
use crate::server::Outcome;
use crate::suite::{Mode, View};

/// These say nothing about a comparison, which names changed cases itself.
const BESIDE_THE_POINT: [&str; 5] = ["rejudged", "cases_changed", "waited", "resumed", "tolerated"];

/// A candidate's position in its plan, and a mode.
pub(super) type Series = (usize, Mode);

pub(super) struct Side<'a> {
    pub judged: &'a Judged<'a>,
    pub series: BTreeMap<Series, Vec<&'a Request>>,
    /// The visits during which other models or busy processes shared the machine.
    disturbed: HashSet<u32>,
}

impl<'a> Side<'a> {
    pub fn new(judged: &'a Judged<'a>) -> Self {
        let (mut disturbed, mut visitors) = (HashSet::new(), HashMap::new());
        for logged in &judged.events {
            match &logged.event {
                Event::VisitStarted(start) => _ = visitors.insert(start.visit, start.candidate.as_str()),
                Event::VisitEnded(end) => {
                    let server = visitors.get(&end.visit).and_then(|name| judged.run.plan.server_of(name));
                    if server.is_some_and(|server| end.was_disturbed(server)) {
                        disturbed.insert(end.visit);
                    }
                }
                _ => {}
            }
        }
        Self { judged, series: judged.series(), disturbed }
    }

    pub fn roster(&self) -> Roster<'a> {
        Roster { names: &self.judged.run.plan.candidates, series: self.series.keys().copied().collect() }
    }

    pub fn name(&self, (candidate, _): Series) -> &'a str {
        &self.judged.run.plan.candidates[candidate]
    }

    pub fn server(&self, series: Series) -> Option<&'a ServerSpec> {
        self.judged.run.plan.server_of(self.name(series))
    }

    pub fn memory(&self, series: Series) -> Option<u64> {
        self.judged.memory_bytes(self.name(series))
    }

    pub fn was_disturbed(&self, request: &Request) -> bool {
        request.visit.is_some_and(|visit| self.disturbed.contains(&visit))
    }

    /// A timeout that other people's work may have caused.
    pub fn timed_out_in_company(&self, request: &Request, view: View) -> bool {
        request.views[view].outcome == Outcome::Timeout && self.was_disturbed(request)
    }

    pub fn label(&self) -> RunLabel {
        let plan = &self.judged.run.plan;
        RunLabel {
            run: plan.id.clone(),
            created: plan.created,
            status: self.judged.status(),
            suite: plan.suite.name.clone(),
        }
    }

    /// The run's own doubts. Those of the old run get a `prefix`, and none about terms that are not its own.
    pub fn doubts(&self, prefix: &str) -> Vec<Doubt> {
        let mut all = doubts(self.judged, &[]);
        all.extend(doubts_about_terms(self.judged));
        all.retain(|doubt| {
            !BESIDE_THE_POINT.contains(&doubt.kind) && (prefix.is_empty() || doubt.kind != "criteria_changed")
        });
        all.iter_mut().for_each(|doubt| doubt.message.insert_str(0, prefix));
        all
    }
}

/// One case's requests on both sides.
#[derive(Clone, Copy)]
pub(super) struct Met<'r, 'a> {
    pub case: usize,
    pub old: &'r [&'a Request],
    pub new: &'r [&'a Request],
}

/// Those of `cases`, which ascend, that have requests on both sides.
pub(super) fn meet<'r, 'a>(
    cases: &[usize],
    mut old: &'r [&'a Request],
    mut new: &'r [&'a Request],
) -> Vec<Met<'r, 'a>> {
    let take = |requests: &mut &'r [&'a Request], case: usize| {
        let rest = &requests[requests.iter().take_while(|request| request.case < case).count()..];
        let (own, later) = rest.split_at(rest.iter().take_while(|request| request.case == case).count());
        *requests = later;
        own
    };
    let met = cases.iter().map(|&case| Met { case, old: take(&mut old, case), new: take(&mut new, case) });
    met.filter(|met| !met.old.is_empty() && !met.new.is_empty()).collect()
}
