//! Everything that puts a run's numbers in doubt, or that a reader must know to trust them.

mod visits;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use self::visits::about_the_visits;
use super::enforcement::{canary_of, unparsed};
use super::{Group, Judged, Status};
use crate::probe::Constrains;
use crate::record::Event;
use crate::server::{Outcome, Think};
use crate::suite::Mode;
use crate::words::{count, some_of};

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
    about_enforcement(&mut doubts, judged);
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
    let mut restarts: BTreeMap<&str, u64> = BTreeMap::new();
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
            Event::Restarted { candidate } => *restarts.entry(candidate).or_default() += 1,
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
    for (name, times) in restarts {
        let times = count(times, "time");
        doubts.add(
            "restarted",
            format!(
                "The server of {name} died {times}, and was started again. Its log is in the run's folder."
            ),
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

fn about_enforcement(doubts: &mut Doubts, judged: &Judged) {
    for ((candidate, mode), requests) in judged.series() {
        let (name, (broken, answered)) = (&judged.run.plan.candidates[candidate], unparsed(&requests));
        match canary_of(judged, candidate).filter(|_| mode == Mode::Constrained) {
            None => {}
            Some(Constrains::No) => doubts.add(
                "unconstrained",
                format!(
                    "The server does not hold {name} to a schema: it let a test request break one. \
                     Its constrained figures show the model unconstrained."
                ),
            ),
            Some(_) if broken > 0 => doubts.add(
                "unconstrained",
                format!(
                    "In constrained mode, {broken} of {name}'s {answered} finished replies are not JSON, so the \
                     server may have dropped the schema. `jsonassay probe SUITE` finds the cause."
                ),
            ),
            Some(Constrains::Unknown) => doubts.add(
                "canary",
                format!("Whether the server holds {name} to a schema is unknown: the test request got no answer."),
            ),
            Some(Constrains::Yes) => {}
        }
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
                let setting =
                    candidate.think.as_ref().map_or("not set", |_| if wanted { "on" } else { "off" });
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
        (
            Outcome::ServerError,
            "failed in the server. `show` has its words, and `probe SUITE` tests the schema",
        ),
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
