//! Everything that puts a run's numbers in doubt, or that a reader must know to trust them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::{Group, Judged, Status};
use crate::record::{Event, VisitEnd};
use crate::server::{Outcome, Think};
use crate::words::{count, some_of};

/// Every request reports some load time. One beyond this, and beyond half of a real load, was a load.
const LEAST_LOAD_US: u64 = 500_000;

/// No message holds an input, a key or a reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Doubt {
    /// A stable word for programs, such as `incomplete` or `interference`.
    pub kind: &'static str,
    pub message: String,
}

struct Doubts(Vec<Doubt>);

impl Doubts {
    fn add(&mut self, kind: &'static str, message: String) {
        let doubt = Doubt { kind, message };
        if !self.0.contains(&doubt) {
            self.0.push(doubt);
        }
    }
}

pub(super) fn doubts(judged: &Judged, groups: &[Group]) -> Vec<Doubt> {
    let mut doubts = Doubts(Vec::new());
    about_the_record(&mut doubts, judged);
    about_the_suite(&mut doubts, judged);
    about_the_visits(&mut doubts, judged);
    about_thinking(&mut doubts, judged, groups);
    about_limits(&mut doubts, judged, groups);
    doubts.0
}

fn about_the_record(doubts: &mut Doubts, judged: &Judged) {
    let plan = &judged.run.plan;
    if judged.status() == Status::Incomplete {
        let (done, all, id) = (judged.finished, plan.requests, &plan.id);
        doubts.add("incomplete", format!("The run is incomplete: {done} of {all} requests are done. `jsonassay resume {id}` finishes it."));
    }
    let (mut resumed, mut interrupted) = (0_u64, 0_u64);
    for logged in &judged.events {
        match &logged.event {
            Event::Drifted { visit, details } => {
                let effect = if visit.is_some() { " The answers of that visit are left out." } else { "" };
                let details: Vec<String> = details
                    .iter()
                    .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
                    .collect();
                doubts.add(
                    "drift",
                    format!("The stack changed during the run: {}.{effect}", details.join("; ")),
                );
            }
            Event::Resumed { .. } => resumed += 1,
            Event::Interrupted { .. } => interrupted += 1,
            Event::Waited { reason, .. } => doubts.add("waited", format!("The run waited for {reason}.")),
            _ => {}
        }
    }
    if resumed > 0 {
        doubts.add("resumed", format!("The run was resumed {}.", count(resumed, "time")));
    }
    if interrupted > 0 {
        let attempts = count(interrupted, "attempt");
        doubts.add(
            "outage",
            format!("The server went away during {attempts}, sent again at no cost to the retry budget."),
        );
    }
    for difference in &plan.tolerated {
        let (field, old, new) = (&difference.field, &difference.old, &difference.new);
        doubts.add(
            "tolerated",
            format!("Not drift, but different from the manifest: {field} was {old}, and is {new}."),
        );
    }
}

fn about_the_suite(doubts: &mut Doubts, judged: &Judged) {
    if !judged.is_rejudged() {
        return;
    }
    let plan = &judged.run.plan;
    doubts.add("rejudged", format!("The stored answers were judged again, with the suite `{}` as it is now. The retries are those that the stored suite asked for.", judged.suite.name));
    let [then, now] = [&plan.suite, judged.suite]
        .map(|suite| suite.cases.iter().map(|case| case.id.as_str()).collect::<BTreeSet<_>>());
    let removed: Vec<&str> = plan.cases.iter().map(String::as_str).filter(|id| !now.contains(id)).collect();
    let added: Vec<&str> = now.difference(&then).copied().collect();
    for (ids, what) in [(removed, "no longer in the suite"), (added, "new, and never asked")] {
        if !ids.is_empty() {
            doubts.add(
                "cases_changed",
                format!("Left out as {what}: {} ({}).", count(ids.len(), "case"), some_of(&ids)),
            );
        }
    }
}

fn about_the_visits(doubts: &mut Doubts, judged: &Judged) {
    let hardware = judged.run.plan.manifest.as_ref().and_then(|manifest| manifest.server.hardware());
    let threshold = VisitEnd::busy_threshold(hardware.and_then(|hardware| hardware.cores));
    let (mut candidate, mut loads, mut busy) = ("", HashMap::new(), Vec::new());
    let mut placements: BTreeMap<&str, BTreeSet<u64>> = BTreeMap::new();
    let mut other_models = BTreeSet::new();
    for logged in &judged.events {
        match &logged.event {
            Event::VisitStarted(start) => candidate = &start.candidate,
            Event::Loaded { visit, load_us, resident } => {
                loads.entry(*visit).or_insert(*load_us);
                placements
                    .entry(candidate)
                    .or_default()
                    .extend(resident.iter().map(|resident| resident.gpu_percent()));
            }
            Event::VisitEnded(end) => {
                other_models.extend(end.other_models.iter().map(String::as_str));
                busy.extend(end.other_cores.filter(|&cores| cores >= threshold));
                placements
                    .entry(candidate)
                    .or_default()
                    .extend(end.moved_to.iter().map(|resident| resident.gpu_percent()));
            }
            _ => {}
        }
    }
    if !other_models.is_empty() {
        let names = some_of(&Vec::from_iter(other_models));
        doubts.add(
            "interference",
            format!("Other models were loaded, which may disturb the timings: {names}."),
        );
    }
    if let Some(most) = busy.iter().copied().reduce(f64::max) {
        let visits = count(busy.len(), "visit");
        doubts.add(
            "interference",
            format!(
                "Other processes kept up to {most:.1} cores busy in {visits}, which may disturb the timings."
            ),
        );
    }
    for (name, shares) in placements {
        match (shares.first(), shares.last()) {
            (Some(least), Some(most)) if least != most => doubts.add("placement", format!("The placement of {name} changed, between {least}% and {most}% on the GPU. Its timings mix both.")),
            (Some(share @ 1..100), _) => doubts.add("placement", format!("Only {share}% of {name} was on the GPU. The rest ran on the CPU.")),
            _ => {}
        }
    }
    let paid_for_a_load = |request: &&super::Request| {
        let real_load = request.visit.and_then(|visit| loads.get(&visit)).copied().unwrap_or(0);
        !request.cold
            && request.first.load_us.is_some_and(|load| u64::from(load) > LEAST_LOAD_US.max(real_load / 2))
    };
    let waited = judged.requests.iter().filter(paid_for_a_load).count();
    if waited > 0 {
        doubts.add(
            "interference",
            format!("The latency of {} includes a wait for the model to load.", count(waited, "request")),
        );
    }
}

fn about_thinking(doubts: &mut Doubts, judged: &Judged, groups: &[Group]) {
    for candidate in judged.run.plan.manifest.iter().flat_map(|manifest| &manifest.candidates) {
        let (name, wanted) = (&candidate.name, candidate.think.as_ref().is_some_and(Think::is_on));
        let mut by_mode: BTreeMap<_, (usize, usize)> = BTreeMap::new();
        for group in groups.iter().filter(|group| group.candidate == *name) {
            let (thought, replies) = by_mode.entry(group.mode).or_default();
            *thought += group.speed.thought;
            *replies += group
                .views
                .first
                .outcomes
                .iter()
                .filter(|(outcome, _)| outcome.is_judged())
                .map(|(_, count)| count)
                .sum::<usize>();
        }
        by_mode.retain(|_, (_, replies)| *replies > 0);
        for (mode, &(thought, replies)) in &by_mode {
            if (wanted && thought < replies) || (!wanted && thought > 0) {
                let setting = if wanted { "on" } else { "off" };
                doubts.add("thinking", format!("Thinking is {setting} for {name}, but {thought} of its {replies} replies in {mode} mode had thinking."));
            }
        }
        if by_mode.values().map(|&(thought, replies)| 2 * thought > replies).collect::<BTreeSet<_>>().len()
            > 1
        {
            doubts.add("thinking", format!("{name} was thinking in one mode and not in the other, so its modes differ in more than the schema."));
        }
    }
}

fn about_limits(doubts: &mut Doubts, judged: &Judged, groups: &[Group]) {
    let remedies = [
        (Outcome::ContextOverflow, "did not fit the context. Raise the candidate's `context`"),
        (Outcome::SchemaRejected, "had a schema that the server rejected. `show` has its words"),
        (Outcome::Missing, "had no line in the answers"),
    ];
    for (outcome, remedy) in remedies {
        let requests: usize =
            groups.iter().filter_map(|group| group.views.first.outcomes.get(&outcome)).sum();
        if requests > 0 {
            doubts.add(
                outcome.as_str(),
                format!("Counted as not passed: {} {remedy}.", count(requests, "request")),
            );
        }
    }
    let mut limits: BTreeMap<&str, usize> = BTreeMap::new();
    for limit in judged.requests.iter().filter_map(|request| request.views.first.causes.unjudged.as_deref()) {
        *limits.entry(limit).or_default() += 1;
    }
    for (limit, requests) in limits {
        doubts.add(
            "unjudged",
            format!(
                "Counted as not passed: {} met a limit of the judge ({limit}).",
                count(requests, "request")
            ),
        );
    }
}
