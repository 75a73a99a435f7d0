//! Stopping early. The live run and every later report feed the same [`Sequence`], so they cannot disagree.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::Terms;
use super::cases::Pairing;
use super::matching::Matching;
use super::measures::{Measures, Readings};
use super::side::{Series, Side};
use crate::analysis::judgement::SharedCauses;
use crate::analysis::{Judged, Judgement, Request};
use crate::error::Result;
use crate::judge::repair;
use crate::record::{Plan, Run};
use crate::runner::{self, first_round};
use crate::server::Reply;
use crate::stats::{StopRule, Verdict};
use crate::suite::{Mode, View};

/// The paired cases, as positions in the judging suite, in the order of the first round.
pub(super) fn order(plan: &Plan, judged: &Judged, paired: &[usize]) -> Vec<usize> {
    let positions: HashMap<&str, usize> =
        paired.iter().map(|&case| (&*judged.suite.cases[case].id, case)).collect();
    first_round(plan)
        .iter()
        .filter_map(|&case| positions.get(plan.suite.cases[case].id.as_str()).copied())
        .collect()
}

/// One pair's test. It takes the cases in their planned order, however they finish: with several requests in
/// flight, quick failures would otherwise come first.
pub(super) struct Sequence {
    pub rule: StopRule,
    pub readings: Vec<Readings>,
    old: HashMap<usize, Judgement>,
    new: HashMap<usize, Judgement>,
    skipped: HashSet<usize>,
    next: usize,
}

impl Sequence {
    /// Begins with the first round's finished requests. A case is skipped where one of them is not `usable`.
    pub fn new(
        measures: &Measures,
        pairs: usize,
        terms: Terms,
        [old, new]: [&[&Request]; 2],
        usable: [&dyn Fn(&Request) -> bool; 2],
    ) -> Self {
        let mut skipped = HashSet::new();
        let [old, new] = [(old, usable[0]), (new, usable[1])].map(|(requests, usable)| {
            let round = || requests.iter().filter(|request| request.repeat == 1 && request.finished);
            skipped.extend(round().filter(|request| !usable(request)).map(|request| request.case));
            round().map(|request| (request.case, request.views[terms.view].clone())).collect()
        });
        let rule = StopRule::new(&measures.watched, pairs, terms.margin);
        Self { rule, readings: vec![Vec::new(); measures.subjects.len()], old, new, skipped, next: 0 }
    }

    /// Goes on until the pair is settled, or the next case has no answer yet.
    pub fn advance(&mut self, measures: &Measures, order: &[usize]) {
        while !self.is_settled()
            && let Some(&case) = order.get(self.next)
            && let Some(new) = self.new.remove(&case)
        {
            self.next += 1;
            if let Some(old) = self.old.get(&case).filter(|_| !self.skipped.contains(&case)) {
                let results: Vec<_> = measures.read(case, &[old], &[&new]).collect();
                results.iter().for_each(|&(position, paired)| self.readings[position].push((case, paired)));
                self.rule.push(results);
            }
        }
    }

    fn is_settled(&self) -> bool {
        self.rule.decision().verdict != Verdict::Inconclusive
    }
}

/// The stop rule of a live run, which begins with whatever the run already holds.
pub struct EarlyStop<'a> {
    judged: &'a Judged<'a>,
    measures: Measures<'a>,
    order: Vec<usize>,
    view: View,
    sequences: RefCell<HashMap<Series, Sequence>>,
}

impl<'a> EarlyStop<'a> {
    pub fn new(baseline: &Run, judged: &'a Judged<'a>) -> Result<Self> {
        let (plan, terms) = (&judged.run.plan, Terms::fixed_for(judged));
        let pairing = Pairing::between(&baseline.plan, plan, judged.suite);
        let old = pairing.judge(baseline, judged.suite)?;
        let (old, new) = (Side::new(&old), Side::new(judged));
        let matches = Matching::between(old.roster(), new.roster(), None)?.matches;
        let (measures, order) = (Measures::new(judged, &pairing.cases), order(plan, judged, &pairing.cases));
        let mut sequences = HashMap::new();
        for found in &matches {
            let requests = [&old.series[&found.old][..], &new.series[&found.new][..]];
            let mut sequence =
                Sequence::new(&measures, matches.len(), terms, requests, [&|_| true, &|_| true]);
            sequence.advance(&measures, &order);
            sequences.insert(found.new, sequence);
        }
        Ok(Self { judged, measures, order, view: terms.view, sequences: RefCell::new(sequences) })
    }
}

impl runner::StopRule for EarlyStop<'_> {
    fn observe(&self, candidate: usize, mode: Mode, case: usize, first: &Reply, last: &Reply) {
        let mut sequences = self.sequences.borrow_mut();
        let Some(sequence) = sequences.get_mut(&(candidate, mode)) else { return };
        let reply = if self.view == View::Final { last } else { first };
        let text = if self.view == View::First { &reply.output } else { repair(&reply.output) };
        sequence
            .new
            .insert(case, Judgement::of(&self.judged.judge, case, reply, text, &mut SharedCauses::default()));
        sequence.advance(&self.measures, &self.order);
    }

    fn is_settled(&self, candidate: usize, mode: Mode) -> bool {
        self.sequences.borrow().get(&(candidate, mode)).is_some_and(Sequence::is_settled)
    }
}
