//! The requests that a case explorer holds, and the cases whose result is not the same throughout.

use std::collections::BTreeMap;

use super::insights::errors;
use super::judged::{by_case, tally};
use super::judgement::SharedCauses;
use super::{FrequentError, Judged, Judgement, Request};
use crate::judge::repair;
use crate::server::Reply;
use crate::suite::{Mode, View};

/// Coprime to 2^32, so that multiplying by it shuffles positions, and a sample reaches every family.
const SCATTER: u32 = 0x9e37_79b1;

impl Judged<'_> {
    /// At most `most` requests: first the failures, then the other answers to the cases that had one.
    /// Within each, every case's first repeat comes before any second one.
    pub fn failures_first(&self, view: View, most: usize) -> Vec<&Request> {
        let mut has_failure = vec![false; self.suite.cases.len()];
        self.requests.iter().for_each(|request| has_failure[request.case] |= !self.succeeds(request, view));
        let rank = |(index, request): (usize, &Request)| {
            let class = u8::from(self.succeeds(request, view)) + u8::from(!has_failure[request.case]);
            (class, request.repeat, (request.case as u32).wrapping_mul(SCATTER), index)
        };
        let mut ranked: Vec<_> = self.requests.iter().enumerate().map(rank).collect();
        if most < ranked.len() {
            ranked.select_nth_unstable(most);
            ranked.truncate(most);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., index)| &self.requests[index]).collect()
    }

    /// In each mode, the cases that one candidate passed more often than another. Cold starts are left out.
    pub fn flips_between_candidates(&self, view: View) -> BTreeMap<Mode, Vec<usize>> {
        let mut shares: BTreeMap<(Mode, usize), (f64, bool)> = BTreeMap::new();
        for (key, requests) in self.groups().into_iter().filter(|(key, _)| !key.cold) {
            for case in by_case(&requests) {
                let tally = tally(case, |request| Some(self.succeeds(request, view)));
                let share = f64::from(tally.passed) / f64::from(tally.total);
                let (first, differs) = shares.entry((key.mode, case[0].case)).or_insert((share, false));
                *differs |= *first != share;
            }
        }
        let mut flips: BTreeMap<Mode, Vec<usize>> = BTreeMap::new();
        for ((mode, case), _) in shares.into_iter().filter(|(_, (_, differs))| *differs) {
            flips.entry(mode).or_default().push(case);
        }
        flips
    }

    /// The ways in which one reply failed.
    pub fn errors_of(&self, case: usize, reply: &Judgement) -> Vec<FrequentError> {
        errors(self, [(case, reply)])
    }

    /// Judges an attempt that no view shows: one between the first and the last.
    pub fn judge_repaired(&self, case: usize, reply: &Reply) -> Judgement {
        Judgement::of(&self.judge, case, reply, repair(&reply.output), &mut SharedCauses::default())
    }
}

impl Judgement {
    /// Positions in the judge's fields.
    pub fn faulty_fields(&self) -> impl Iterator<Item = usize> {
        self.causes.faults.iter().map(|fault| fault.field)
    }
}
