//! The order of a run and its seeds. Both follow from the plan alone.
//!
//! Every draw is a hash of the run's seed and what is drawn for, so no release or subset of cases changes it.

use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::record::{Plan, RequestId};
use crate::suite::Mode;

/// One candidate's turn in a round.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Visit {
    pub candidate: usize,
    /// From 1.
    pub repeat: u32,
    /// The model is unloaded before each request.
    pub cold: bool,
    pub modes: Vec<Mode>,
    /// Positions in the suite.
    pub cases: Rc<[usize]>,
}

impl Visit {
    pub fn request(&self, plan: &Plan, mode: Mode, case: usize) -> RequestId {
        let (case, candidate) = (plan.suite.cases[case].id.clone(), plan.candidates[self.candidate].clone());
        RequestId { case, candidate, mode, repeat: self.repeat, cold: self.cold }
    }
}

/// The rounds, and then the cold starts.
pub(super) fn visits(plan: &Plan) -> impl Iterator<Item = Visit> {
    let (protocol, seed) = (&plan.protocol, plan.protocol.seed);
    let selected = plan.case_indices();
    let shuffled = move |round: u32| {
        let mut cases = selected.clone();
        cases.sort_by_cached_key(|&case| draw(seed, &format!("case {round} {}", plan.suite.cases[case].id)));
        cases
    };
    let cold_cases = shuffled(0).into_iter().cycle();
    let warm =
        (1..=protocol.repeats).map(move |repeat| (repeat, false, Rc::<[usize]>::from(shuffled(repeat))));
    let cold = (1..=protocol.cold).zip(cold_cases).map(|(repeat, case)| (repeat, true, Rc::from([case])));
    warm.chain(cold).flat_map(move |(repeat, cold, cases)| {
        balanced(seed, "candidate", plan.candidates.len(), repeat).into_iter().map(move |candidate| {
            let order =
                balanced(seed, &format!("mode {}", plan.candidates[candidate]), protocol.modes.len(), repeat);
            let modes = order.into_iter().map(|mode| protocol.modes[mode]).collect();
            Visit { candidate, repeat, cold, modes, cases: Rc::clone(&cases) }
        })
    })
}

/// The cases of the first round, as positions in the suite, in the order in which they are sent.
pub fn first_round(plan: &Plan) -> Rc<[usize]> {
    visits(plan).next().map_or_default(|visit| visit.cases)
}

/// The sampling seed of an attempt. Candidates and modes share it.
pub(super) fn attempt_seed(seed: u64, request: &RequestId, attempt: u32) -> u32 {
    let RequestId { case, repeat, cold, .. } = request;
    sampling_seed(seed, &format!("attempt {attempt} {repeat} {cold} {case}"))
}

/// From 1 to 2^31 - 1, since servers read 0 or -1 as "choose one yourself".
pub(super) fn sampling_seed(seed: u64, purpose: &str) -> u32 {
    (draw(seed, purpose) % i32::MAX as u64) as u32 + 1
}

fn draw(seed: u64, purpose: &str) -> u64 {
    let hash = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
    u64::from_le_bytes(*hash.first_chunk().expect("a hash has eight bytes"))
}

/// A round's row of a random Latin square: in each block of `count` rounds, every item takes every place once.
fn balanced(seed: u64, what: &str, count: usize, repeat: u32) -> Vec<usize> {
    let (block, row) = ((repeat as usize - 1) / count, (repeat as usize - 1) % count);
    let [items, rows, columns] = ["item", "row", "column"].map(|axis| {
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_cached_key(|index| draw(seed, &format!("{what} {block} {axis} {index}")));
        order
    });
    columns.into_iter().map(|column| items[(rows[row] + column) % count]).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_candidate_takes_every_place_once_in_a_block_of_rounds() {
        for count in 1..7 {
            let rounds: Vec<Vec<usize>> =
                (1..=count as u32).map(|repeat| balanced(9, "x", count, repeat)).collect();
            for place in 0..count {
                assert_eq!(rounds.iter().map(|round| round[place]).collect::<HashSet<_>>().len(), count);
                assert_eq!(rounds[place].iter().collect::<HashSet<_>>().len(), count);
            }
        }
    }

    #[test]
    fn the_seed_reaches_every_order() {
        assert_eq!((0..100).map(|seed| balanced(seed, "x", 3, 1)).collect::<HashSet<_>>().len(), 6);
    }
}
