//! The regression verdict for a pair that may stop after any case.

use super::betting::{self, DECISIVE};
use super::changes::Changes;
use super::decision::{beyond, weights};
use super::{ALPHA, Difference, PairDecision, Paired, Role, Verdict};

/// A pass waits until it has seen this many cases of each measure, so that it cannot skip a family.
const FIRST_LOOK: u64 = 10;

/// A measure that a [`StopRule`] follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Watched {
    pub role: Role,
    /// How many cases of the whole round count towards it. A measure with none is ignored.
    pub cases: u64,
}

/// An anytime-valid test of one pair, in place of [`decide`](super::decide).
///
/// Make one for each pair before its first case. [`push`](Self::push) the first round's cases in their shuffled
/// order, and stop measuring the pair once the verdict is not `Inconclusive`. If the round ends first, that is
/// the verdict: a second test on the same cases would add to the error rate. [`Verdict::overall`] joins the pairs.
///
/// The rule is deterministic and ignores cases after it has settled, so pushing stored results into a rule
/// made with the same arguments, in the same order, gives the same decision.
///
/// ```
/// use jsonassay::stats::{Paired, Role, StopRule, Tally, Verdict, Watched};
///
/// let mut rule = StopRule::new(&[Watched { role: Role::Gate, cases: 500 }], 1, 0.05);
/// let broken = Paired { old: Tally { passed: 1, total: 1 }, new: Tally { passed: 0, total: 1 } };
/// while rule.push([(0, broken)]) == Verdict::Inconclusive {}
/// assert_eq!((rule.cases(), rule.decision().regressed), (7, vec![0]));
/// ```
#[derive(Debug, Clone)]
pub struct StopRule {
    tracks: Vec<Track>,
    margin: f64,
    cases: u64,
    verdict: Verdict,
}

#[derive(Debug, Clone)]
struct Track {
    watched: Watched,
    weight: f64,
    changes: Changes,
    /// The evidence of a loss while the estimate is beyond the margin, and otherwise zero.
    harm: f64,
    /// A loss of the margin has been ruled out. A confidence sequence never takes that back.
    cleared: bool,
}

impl StopRule {
    /// A rule for one of the comparison's `pairs` pairs, which share the error rate equally.
    pub fn new(measures: &[Watched], pairs: usize, margin: f64) -> Self {
        let present = measures.iter().filter(|measure| measure.cases > 0).map(|measure| measure.role);
        let mut weights = weights(present, pairs).into_iter();
        let track = |&watched: &Watched| {
            let weight = if watched.cases > 0 { weights.next().unwrap_or_default() } else { 0.0 };
            Track { watched, weight, changes: Changes::default(), harm: 0.0, cleared: false }
        };
        let tracks = measures.iter().map(track).collect();
        Self { tracks, margin, cases: 0, verdict: Verdict::Inconclusive }
    }

    /// Adds one case, as the position of each measure that it counts towards with its result there, and returns
    /// the verdict so far. Higher must be better, as for [`Measure`](super::Measure).
    ///
    /// Any tallies are valid. The old stack's first round serves best, because it shares the new one's seeds.
    ///
    /// # Panics
    ///
    /// If a position is not that of a measure given to [`new`](Self::new).
    pub fn push(&mut self, case: impl IntoIterator<Item = (usize, Paired)>) -> Verdict {
        if self.verdict != Verdict::Inconclusive {
            return self.verdict;
        }
        self.cases += 1;
        for (position, result) in case {
            if let Some(change) = result.change() {
                self.tracks[position].push(change, self.margin);
            }
        }
        if self.has_regressed() {
            self.verdict = Verdict::Regression;
        } else if self.has_passed() {
            self.verdict = Verdict::Pass;
        }
        self.verdict
    }

    /// How many cases it took to settle, or how many it has seen while still open.
    pub fn cases(&self) -> u64 {
        self.cases
    }

    /// The decision so far. It has no `cases_needed`: the remedy for an open pair is a run that does not stop early.
    pub fn decision(&self) -> PairDecision {
        let named =
            |&position: &usize| self.verdict == Verdict::Regression && self.tracks[position].is_worse();
        let regressed = (0..self.tracks.len()).filter(named).collect();
        PairDecision { verdict: self.verdict, regressed, cases_needed: None }
    }

    /// A measure's difference over the cases seen, or `None` if it had none. Report this one: the interval and
    /// p-values of [`difference`](super::difference) do not hold for a sample that chose its own size.
    pub fn difference(&self, position: usize) -> Option<Difference> {
        let track = self.tracks.get(position)?;
        let mut found = betting::difference(&track.changes)?;
        if track.cleared && !beyond(found.difference, self.margin) {
            found.low = found.low.max(-self.margin);
        }
        Some(found)
    }

    /// A weighted mean of fair bets is a fair bet, so measures that fall together pool their evidence.
    fn has_regressed(&self) -> bool {
        let present = || self.tracks.iter().filter(|track| track.watched.cases > 0);
        present().any(Track::is_worse)
            && present().map(|track| track.weight * track.harm).sum::<f64>() >= 1.0 / ALPHA
    }

    /// Every gate has to clear, so the gates need not share their error rate.
    fn has_passed(&self) -> bool {
        let present = || self.tracks.iter().filter(|track| track.watched.cases > 0);
        let gates = || present().filter(|track| track.watched.role == Role::Gate);
        gates().all(|gate| gate.cleared && !beyond(gate.changes.mean(), self.margin))
            && gates().next().is_some()
            && !present().any(Track::holds_back_a_pass)
    }
}

impl Track {
    fn push(&mut self, change: f64, margin: f64) {
        self.changes.add(change);
        self.harm =
            if beyond(self.changes.mean(), margin) { betting::below(&self.changes, 0.0) } else { 0.0 };
        if self.watched.role == Role::Gate && !self.cleared {
            self.cleared = betting::above(&self.changes, -margin) >= DECISIVE;
        }
    }

    fn is_worse(&self) -> bool {
        self.watched.cases > 0 && self.harm >= DECISIVE
    }

    /// While it has cases to come: too few seen, or the bet on a loss is ahead. After that: a loss that would be
    /// significant by itself, which a run without early stopping might well have called a regression.
    fn holds_back_a_pass(&self) -> bool {
        let (seen, planned) = (self.changes.cases() as u64, self.watched.cases);
        if seen >= planned {
            return self.harm >= 1.0 / ALPHA;
        }
        let could_regress = 0.5_f64.powf(planned as f64) <= ALPHA * self.weight;
        (could_regress && seen < FIRST_LOOK) || self.harm > 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Direction;
    use crate::stats::testing::table;

    /// Runs a round in which one gate has `total` for its cases, and a family has `family` for the last of them.
    fn round(total: &[Paired], family: &[Paired], pairs: usize) -> StopRule {
        let watched = |role, cases: &[Paired]| Watched { role, cases: cases.len() as u64 };
        let mut rule =
            StopRule::new(&[watched(Role::Gate, total), watched(Role::Secondary, family)], pairs, 0.05);
        for (index, &case) in total.iter().enumerate() {
            let member = (index + family.len()).checked_sub(total.len()).map(|index| (1, family[index]));
            rule.push([(0, case)].into_iter().chain(member));
        }
        rule
    }

    fn outcome(rule: &StopRule) -> (Verdict, Vec<usize>, u64) {
        (rule.decision().verdict, rule.decision().regressed, rule.cases())
    }

    #[test]
    fn identical_results_pass_early_with_an_interval_that_says_so() {
        let rule = round(&table(0, 0, 500), &[], 1);
        assert_eq!(outcome(&rule), (Verdict::Pass, vec![], 93));
        assert!(rule.difference(0).unwrap().low > -0.05);
        assert_eq!(rule.difference(1), None);
    }

    #[test]
    fn a_round_that_ends_open_is_inconclusive() {
        assert_eq!(outcome(&round(&table(0, 0, 80), &[], 1)), (Verdict::Inconclusive, vec![], 80));
    }

    #[test]
    fn cases_after_the_stop_change_nothing() {
        let rule = round(&[table(0, 7, 7), table(400, 0, 400)].concat(), &[], 1);
        assert_eq!(outcome(&rule), (Verdict::Regression, vec![0], 7));
        let found = rule.difference(0).unwrap();
        assert!(found.cases == 7 && found.high < 0.0 && found.direction == Direction::Worse, "{found:?}");
    }

    #[test]
    fn more_pairs_ask_for_more_evidence() {
        assert_eq!(round(&table(0, 50, 50), &[], 8).cases(), 9);
    }

    #[test]
    fn a_pass_waits_for_a_family_that_comes_last() {
        let total = table(0, 0, 500);
        assert_eq!(outcome(&round(&total, &table(0, 0, 20), 1)), (Verdict::Pass, vec![], 490));
        assert_eq!(outcome(&round(&total, &table(0, 20, 20), 1)), (Verdict::Regression, vec![1], 488));
    }

    #[test]
    fn a_pass_does_not_wait_for_a_family_too_small_to_regress() {
        assert_eq!(round(&table(0, 0, 500), &table(0, 0, 3), 1).cases(), 93);
    }

    #[test]
    fn a_doubtful_family_holds_back_a_pass() {
        let total = table(0, 0, 200);
        assert_eq!(outcome(&round(&total, &table(0, 2, 30), 1)), (Verdict::Pass, vec![], 200));
        assert_eq!(outcome(&round(&total, &table(0, 7, 30), 1)), (Verdict::Inconclusive, vec![], 200));
    }
}
