//! A betting confidence sequence for the mean of case differences (after Waudby-Smith and Ramdas).
//!
//! A gambler starts with 1 and bets on each case that its change is above some value. If the true mean is not,
//! the chance that the wealth ever reaches `1 / level` is at most `level`, however often one looks.

use super::paired::Changes;
use super::solve::boundary;
use super::{ALPHA, Difference};

/// The gambler's purses: the part of each that is staked on every case, and its share of the first wealth.
/// High stakes win fastest when few cases flip, and low stakes when many do.
const PURSES: [(f64, f64); 6] =
    [(0.03, 0.03), (0.1, 0.05), (0.25, 0.15), (0.45, 0.27), (0.7, 0.2), (0.98, 0.3)];

/// The wealth that rules a value out of the two-sided 95% interval.
pub(super) const DECISIVE: f64 = 2.0 / ALPHA;

/// The changes seen so far. Stakes are constant, so only their counts matter, and a step does not get dearer.
#[derive(Debug, Clone, Default)]
pub(super) struct Sequence {
    pub totals: Changes,
    counts: Vec<(f64, f64)>,
}

impl Sequence {
    pub fn push(&mut self, change: f64) {
        self.totals.add(change);
        match self.counts.iter_mut().find(|(value, _)| *value == change) {
            Some((_, count)) => *count += 1.0,
            None => self.counts.push((change, 1.0)),
        }
    }

    /// The evidence that the mean is above `floor`.
    pub fn above(&self, floor: f64) -> f64 {
        self.wealth(1.0, floor)
    }

    /// The evidence that the mean is below `ceiling`.
    pub fn below(&self, ceiling: f64) -> f64 {
        self.wealth(-1.0, ceiling)
    }

    /// The estimate, with an interval and p-values that hold whenever the sequence was stopped.
    pub fn difference(&self) -> Option<Difference> {
        (self.totals.cases > 0).then(|| {
            let mean = self.totals.mean();
            let low = boundary(-1.0, mean, |floor| self.above(floor) < DECISIVE);
            let high = boundary(mean, 1.0, |ceiling| self.below(ceiling) >= DECISIVE);
            let p = |wealth: f64| wealth.recip().min(1.0);
            self.totals.describe((low, high), (p(self.below(0.0)), p(self.above(0.0))))
        })
    }

    fn wealth(&self, sign: f64, against: f64) -> f64 {
        let reach = (1.0 + sign * against).max(f64::EPSILON);
        let mut wealth = 0.0;
        for (stake, share) in PURSES {
            let mut growth = 0.0;
            for &(change, count) in &self.counts {
                growth += count * (1.0 - stake + stake * (1.0 + sign * change) / reach).ln();
            }
            wealth += share * f64::exp(growth);
        }
        wealth
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(changes: &[f64]) -> Sequence {
        let mut sequence = Sequence::default();
        changes.iter().for_each(|&change| sequence.push(change));
        sequence
    }

    #[test]
    fn the_bet_starts_at_one_and_is_fair_at_the_true_mean() {
        assert!((after(&[]).above(0.0) - 1.0).abs() < 1e-12);
        let outcomes = [(-1.0, 0.15), (0.0, 0.65), (0.5, 0.2)];
        let (mut above, mut below) = (0.0, 0.0);
        for (first, second) in outcomes.iter().flat_map(|first| outcomes.map(|second| (first, second))) {
            let sequence = after(&[first.0, second.0]);
            above += first.1 * second.1 * sequence.above(-0.05);
            below += first.1 * second.1 * sequence.below(-0.05);
        }
        assert!((above - 1.0).abs() < 1e-12 && (below - 1.0).abs() < 1e-12, "{above} {below}");
    }

    #[test]
    fn the_interval_holds_its_estimate_even_at_the_extremes() {
        for changes in [vec![-1.0], vec![1.0; 5000], vec![-1.0; 5000], [1.0, -1.0, -1.0].repeat(5000)] {
            let found = after(&changes).difference().unwrap();
            assert!([-1.0, found.low, found.difference, found.high, 1.0].is_sorted(), "{found:?}");
        }
    }
}
