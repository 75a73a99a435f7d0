//! The verdict on each pair, and the checks that keep it from resting on something other than the model.

use serde::Serialize;

use super::Terms;
use super::early::{Sequence, order};
use super::matching::Match;
use super::measures::{Measures, Readings, Shift, moved};
use super::side::{Side, meet};
use super::speed::{Latency, Memory};
use crate::analysis::wording::{decimal, points};
use crate::analysis::{Doubt, Judgement, Request, Status};
use crate::server::Outcome;
use crate::stats::{Difference, Direction, Measure, PairDecision, Verdict, decide, difference};
use crate::suite::Mode;

/// One candidate against another in one mode. Its own figures are those of its first measure: `semantic`, or
/// `schema` where no case has a key. They are absent when no case was answered on both sides.
#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    pub candidate: String,
    pub against: String,
    pub mode: Mode,
    pub cases: u64,
    pub gains: u64,
    pub losses: u64,
    pub difference: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub direction: Direction,
    pub verdict: Verdict,
    /// The verdict in words.
    pub sentence: String,
    /// Why it is inconclusive, where more cases would not help.
    pub reason: Option<String>,
    /// About how many cases in all would settle it.
    pub cases_needed: Option<u64>,
    /// The overall rates, then the critical fields, then the families.
    pub measures: Vec<Shift>,
    /// The cases behind `losses` and `gains`, those that moved most first.
    pub broke: Vec<String>,
    pub fixed: Vec<String>,
    pub latency: Option<Latency>,
    pub memory: Option<Memory>,
}

impl Pair {
    /// A reference that is hardly ever right is passed by anything.
    pub(super) fn nothing_to_lose(&self, margin: f64) -> Option<Doubt> {
        let lead =
            self.measures.first().filter(|lead| lead.old <= margin && self.verdict == Verdict::Pass)?;
        let message = format!(
            "The pass of {} in {} mode says little: what it is held against has {}% {}, so it cannot lose {}.",
            self.candidate,
            self.mode,
            decimal(lead.old * 100.0, 1),
            lead.label,
            points(margin)
        );
        Some(Doubt { kind: "nothing_to_lose", message })
    }
}

pub(super) struct Trial<'a> {
    pub old: &'a Side<'a>,
    pub new: &'a Side<'a>,
    pub cases: &'a [usize],
    pub terms: Terms,
    pub stop_early: bool,
}

/// One pair's measures, by position.
struct Tested {
    readings: Vec<Readings>,
    differences: Vec<Option<Difference>>,
    decision: PairDecision,
}

type Usable<'a> = [&'a dyn Fn(&Request) -> bool; 2];

impl Trial<'_> {
    pub fn pairs(&self, matches: &[Match]) -> Vec<Pair> {
        let (measures, view) = (Measures::new(self.new.judged, self.cases), self.terms.view);
        let tested = self.test(&measures, matches, [&|_| true, &|_| true]);
        let mut reasons = vec![self.partial(); matches.len()];

        // A verdict has to hold without the requests that say nothing about the model.
        let in_company: Usable = [&|request| !self.old.timed_out_in_company(request, view), &|request| {
            !self.new.timed_out_in_company(request, view)
        }];
        let answered: Usable = [&|request| request.views[view].outcome != Outcome::Missing, &|_| true];
        let checks = [
            (in_company, "it rests on timeouts while other work shared the machine"),
            (answered, "it rests on cases that the reference has no answer for"),
        ];
        for (usable, reason) in checks {
            let all_usable =
                |side: &Side, usable: &dyn Fn(&Request) -> bool| side.judged.requests.iter().all(usable);
            if all_usable(self.old, usable[0]) && all_usable(self.new, usable[1]) {
                continue;
            }
            for ((with, without), held) in
                tested.iter().zip(self.test(&measures, matches, usable)).zip(&mut reasons)
            {
                if ![Verdict::Inconclusive, without.decision.verdict].contains(&with.decision.verdict) {
                    held.get_or_insert(reason);
                }
            }
        }
        let each = matches.iter().zip(tested).zip(reasons);
        each.map(|((&found, tested), reason)| self.pair(&measures, found, &tested, reason)).collect()
    }

    /// A run that stopped early has a verdict only from the test that stopped it.
    fn partial(&self) -> Option<&'static str> {
        match [self.old, self.new].map(|side| side.judged.status()) {
            [_, Status::Incomplete] => Some("the run is incomplete"),
            [Status::Incomplete, _] => Some("the old run is incomplete"),
            [_, Status::StoppedEarly] if !self.stop_early => Some("the run stopped early"),
            [Status::StoppedEarly, _] => Some("the old run stopped early"),
            _ => None,
        }
    }

    fn requests(&self, found: Match) -> [&[&Request]; 2] {
        [&self.old.series[&found.old], &self.new.series[&found.new]]
    }

    fn test(&self, measures: &Measures, matches: &[Match], usable: Usable) -> Vec<Tested> {
        if self.stop_early {
            return self.replay(measures, matches, usable);
        }
        let readings: Vec<Vec<Readings>> =
            matches.iter().map(|&found| self.read(measures, found, usable)).collect();
        let of = |readings: &Readings| difference(readings.iter().map(|(_, paired)| *paired));
        let differences: Vec<Vec<_>> = readings.iter().map(|pair| pair.iter().map(of).collect()).collect();
        let present = |differences: &Vec<Option<Difference>>| {
            let all = differences.iter().zip(&measures.watched);
            all.filter_map(|(found, watched)| Some(Measure { role: watched.role, difference: (*found)? }))
                .collect()
        };
        let decision = decide(&differences.iter().map(present).collect::<Vec<_>>(), self.terms.margin);
        let each = readings.into_iter().zip(differences).zip(decision.pairs);
        each.map(|((readings, differences), mut decision)| {
            let positions: Vec<usize> =
                (0..differences.len()).filter(|&at| differences[at].is_some()).collect();
            decision.regressed.iter_mut().for_each(|position| *position = positions[*position]);
            Tested { readings, differences, decision }
        })
        .collect()
    }

    fn read(&self, measures: &Measures, found: Match, usable: Usable) -> Vec<Readings> {
        let mut readings = vec![Vec::new(); measures.subjects.len()];
        let [old, new] = self.requests(found);
        for met in meet(self.cases, old, new) {
            let [old, new]: [Vec<&Judgement>; 2] =
                [(met.old, usable[0]), (met.new, usable[1])].map(|(requests, usable)| {
                    requests
                        .iter()
                        .filter(|request| usable(request))
                        .map(|request| &request.views[self.terms.view])
                        .collect()
                });
            if !old.is_empty() && !new.is_empty() {
                measures
                    .read(met.case, &old, &new)
                    .for_each(|(position, paired)| readings[position].push((met.case, paired)));
            }
        }
        readings
    }

    fn replay(&self, measures: &Measures, matches: &[Match], usable: Usable) -> Vec<Tested> {
        let order = order(&self.new.judged.run.plan, self.new.judged, self.cases);
        let replay = |&found: &Match| {
            let mut sequence =
                Sequence::new(measures, matches.len(), self.terms, self.requests(found), usable);
            sequence.advance(measures, &order);
            let Sequence { rule, readings, .. } = sequence;
            let differences = (0..readings.len()).map(|position| rule.difference(position)).collect();
            Tested { readings, differences, decision: rule.decision() }
        };
        matches.iter().map(replay).collect()
    }

    fn pair(&self, measures: &Measures, found: Match, tested: &Tested, reason: Option<&str>) -> Pair {
        let (judged, Tested { readings, differences, decision }) = (self.new.judged, tested);
        let shift = |position: usize| {
            let regressed = reason.is_none() && decision.regressed.contains(&position);
            Some(measures.subjects[position].shift(
                judged,
                &readings[position],
                differences[position]?,
                regressed,
            ))
        };
        let [old, new] = self.requests(found);
        let latency = Latency::of(self, found, &meet(self.cases, old, new));
        let (mut verdict, mut reason) = match reason {
            Some(reason) => (Verdict::Inconclusive, Some(reason.to_owned())),
            None => (decision.verdict, None),
        };
        if self.terms.max_slowdown.is_some() && self.partial().is_none() {
            let (gate, why) = Latency::gate(latency.as_ref());
            reason = if verdict == Verdict::Pass { why } else { reason };
            verdict = Verdict::overall([verdict, gate]);
        }
        let lead = differences[0];
        Pair {
            candidate: self.new.name(found.new).to_owned(),
            against: self.old.name(found.old).to_owned(),
            mode: found.new.1,
            cases: lead.map_or(0, |lead| lead.cases),
            gains: lead.map_or(0, |lead| lead.gains),
            losses: lead.map_or(0, |lead| lead.losses),
            difference: lead.map(|lead| lead.difference),
            low: lead.map(|lead| lead.low),
            high: lead.map(|lead| lead.high),
            direction: lead.map_or(Direction::Unclear, |lead| lead.direction),
            verdict,
            sentence: String::new(),
            cases_needed: decision
                .cases_needed
                .filter(|_| verdict == Verdict::Inconclusive && reason.is_none()),
            reason: reason.filter(|_| verdict == Verdict::Inconclusive),
            measures: (0..readings.len()).filter_map(shift).collect(),
            broke: moved(judged, &readings[0], -1.0),
            fixed: moved(judged, &readings[0], 1.0),
            latency,
            memory: Memory::of(self.old.memory(found.old), self.new.memory(found.new)),
        }
    }
}
