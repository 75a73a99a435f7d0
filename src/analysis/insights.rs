//! Where to look first: frequent errors, cases that nobody passes, and a leader's weak spots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::judged::{by_case, tally};
use super::{Group, Judged, Judgement, Request};
use crate::judge::FaultKind;
use crate::server::Outcome;
use crate::stats::Rate;
use crate::suite::{Mode, Split, View};

/// One way of failing. A request may have several.
#[derive(Debug, Clone, Serialize)]
pub struct FrequentError {
    /// `outcome`, `syntax`, `schema`, `rules` or `semantic`.
    pub stage: &'static str,
    /// The outcome, the schema keyword, or `wrong`, `missed` or `invented`.
    pub kind: Option<String>,
    pub field: Option<String>,
    pub requests: usize,
    pub cases: usize,
    /// A case to `show`.
    pub example: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Failure<'a> {
    Outcome(Outcome),
    Syntax,
    Schema(&'a str),
    Rules,
    Field(usize, FaultKind),
}

fn failures(judgement: &Judgement) -> impl Iterator<Item = Failure<'_>> {
    let stage = match judgement {
        Judgement { syntax: Some(true), rules, .. } => (*rules == Some(false)).then_some(Failure::Rules),
        Judgement { outcome: Outcome::Answered, .. } => Some(Failure::Syntax),
        Judgement { outcome, .. } => Some(Failure::Outcome(*outcome)),
    };
    let errors = judgement.causes.faults.iter().filter(|fault| !fault.inherited);
    let keywords = judgement.causes.schema_keywords.iter().map(|keyword| Failure::Schema(keyword));
    stage.into_iter().chain(keywords).chain(errors.map(|fault| Failure::Field(fault.field, fault.kind)))
}

pub(super) fn frequent_errors(judged: &Judged, requests: &[&Request]) -> Vec<FrequentError> {
    errors(
        judged,
        requests.iter().map(|request| (request.case, &request.views[judged.suite.regression.view])),
    )
}

/// Of replies with their cases, in which those of one case stand together.
pub(super) fn errors<'a>(
    judged: &Judged,
    replies: impl IntoIterator<Item = (usize, &'a Judgement)>,
) -> Vec<FrequentError> {
    let mut cases_of: BTreeMap<Failure, Vec<usize>> = BTreeMap::new();
    for (case, reply) in replies {
        failures(reply).for_each(|failure| cases_of.entry(failure).or_default().push(case));
    }
    let describe = |(failure, cases): (Failure, Vec<usize>)| {
        let (stage, kind, field) = match failure {
            Failure::Outcome(outcome) => ("outcome", Some(outcome.as_str()), None),
            Failure::Syntax => ("syntax", None, None),
            Failure::Schema(keyword) => ("schema", Some(keyword), None),
            Failure::Rules => ("rules", None, None),
            Failure::Field(field, kind) => {
                ("semantic", Some(kind.as_str()), Some(judged.judge.fields()[field].path.clone()))
            }
        };
        let example = judged.suite.cases[cases[0]].id.clone();
        let distinct = cases.chunk_by(|a, b| a == b).count();
        FrequentError {
            stage,
            kind: kind.map(str::to_owned),
            field,
            requests: cases.len(),
            cases: distinct,
            example,
        }
    };
    let mut errors: Vec<FrequentError> = cases_of.into_iter().map(describe).collect();
    errors.sort_by_key(|error| Reverse(error.requests));
    errors
}

pub(super) fn unstable_cases(judged: &Judged, requests: &[&Request]) -> Vec<String> {
    let is_mixed = |case: &&[&Request]| {
        let tally = tally(case, |request| Some(judged.succeeds(request, judged.suite.regression.view)));
        (1..tally.total).contains(&tally.passed)
    };
    by_case(requests).filter(is_mixed).map(|case| judged.suite.cases[case[0].case].id.clone()).collect()
}

/// The cases that were answered, and never passed in any view: often a bad key or an unclear input.
pub(super) fn failed_by_all(judged: &Judged) -> Vec<String> {
    let mut states = vec![(false, false); judged.suite.cases.len()];
    for request in &judged.requests {
        let (answered, passed) = &mut states[request.case];
        *answered |= request.views.first.outcome.is_judged();
        *passed |= View::ALL.iter().any(|&view| judged.succeeds(request, view));
    }
    let failed = judged.suite.cases.iter().zip(states).filter(|(_, (answered, passed))| *answered && !passed);
    failed.map(|(case, _)| case.id.clone()).collect()
}

/// The candidate with the most right answers does worse than a rival on one critical field or family.
#[derive(Debug, Clone, Serialize)]
pub struct TradeOff {
    pub mode: Mode,
    pub split: Split,
    pub leader: String,
    pub rival: String,
    /// `field` or `family`.
    pub kind: &'static str,
    pub name: String,
    pub leader_rate: Rate,
    pub rival_rate: Rate,
}

/// The widest gaps first, within each mode. They are observations: `compare` tests them.
pub(super) fn trade_offs(judged: &Judged, groups: &[Group]) -> Vec<TradeOff> {
    let view = judged.suite.regression.view;
    let overall = |group: &Group| group.views[view].semantic.map_or(0.0, |rate| rate.rate);
    let mut found = Vec::new();
    for rivals in groups
        .chunk_by(|a, b| (a.cold, a.split, a.mode) == (b.cold, b.split, b.mode))
        .filter(|rivals| !rivals[0].cold)
    {
        let leader =
            rivals.iter().max_by(|a, b| overall(a).total_cmp(&overall(b))).expect("a chunk is not empty");
        let critical =
            judged.judge.fields().iter().filter(|field| field.critical).map(|field| ("field", &field.path));
        let start = found.len();
        for (kind, name) in critical.chain(leader.families.keys().map(|family| ("family", family))) {
            let rate_in = |group: &Group| match kind {
                "field" => group.fields.get(name)?[view],
                _ => group.families.get(name)?.views[view].semantic,
            };
            let behind = rivals.iter().filter(|rival| overall(rival) < overall(leader));
            let best = behind
                .filter_map(|rival| Some((rival, rate_in(rival)?)))
                .max_by(|a, b| a.1.rate.total_cmp(&b.1.rate));
            if let (Some(leader_rate), Some((rival, rival_rate))) = (rate_in(leader), best)
                && rival_rate.rate > leader_rate.rate
            {
                let (mode, split, name) = (leader.mode, leader.split, name.clone());
                let (leader, rival) = (leader.candidate.clone(), rival.candidate.clone());
                found.push(TradeOff { mode, split, leader, rival, kind, name, leader_rate, rival_rate });
            }
        }
        let gap = |trade_off: &TradeOff| trade_off.rival_rate.rate - trade_off.leader_rate.rate;
        found[start..].sort_by(|a, b| gap(b).total_cmp(&gap(a)));
    }
    found
}
