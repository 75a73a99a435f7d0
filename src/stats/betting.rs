//! A betting confidence sequence for the mean of case differences (after Waudby-Smith and Ramdas).
//!
//! A gambler starts with 1 and bets on each case that its change is above some value. If the true mean is not,
//! the chance that the wealth ever reaches `1 / level` is at most `level`, however often one looks.

use super::changes::Changes;
use super::solve::boundary;
use super::{ALPHA, Difference};

/// The gambler's purses: the part of each that is staked on every case, and its share of the first wealth.
/// High stakes win fastest when few cases flip, and low stakes when many do.
const PURSES: [(f64, f64); 6] =
    [(0.03, 0.03), (0.1, 0.05), (0.25, 0.15), (0.45, 0.27), (0.7, 0.2), (0.98, 0.3)];

/// The wealth that rules a value out of the two-sided 95% interval.
pub(super) const DECISIVE: f64 = 2.0 / ALPHA;

/// The evidence that the mean is above `floor`. Stakes are constant, so the order of the cases does not matter.
pub(super) fn above(changes: &Changes, floor: f64) -> f64 {
    wealth(changes, 1.0, floor)
}

/// The evidence that the mean is below `ceiling`.
pub(super) fn below(changes: &Changes, ceiling: f64) -> f64 {
    wealth(changes, -1.0, ceiling)
}

/// The estimate, with an interval and p-values that hold whenever the sequence was stopped.
pub(super) fn difference(changes: &Changes) -> Option<Difference> {
    (changes.cases() > 0.0).then(|| {
        let low = boundary(-1.0, changes.mean(), |floor| above(changes, floor) < DECISIVE);
        let high = boundary(changes.mean(), 1.0, |ceiling| below(changes, ceiling) >= DECISIVE);
        let p = |wealth: f64| wealth.recip().min(1.0);
        Difference::new(changes, (low, high), (p(below(changes, 0.0)), p(above(changes, 0.0))))
    })
}

fn wealth(changes: &Changes, sign: f64, against: f64) -> f64 {
    let reach = (1.0 + sign * against).max(f64::EPSILON);
    let growth =
        |stake: f64| changes.sum(|change| (1.0 - stake + stake * (1.0 + sign * change) / reach).ln());
    PURSES.iter().map(|&(stake, share)| share * growth(stake).exp()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(changes: &[f64]) -> Changes {
        let mut sequence = Changes::default();
        changes.iter().for_each(|&change| sequence.add(change));
        sequence
    }

    #[test]
    fn the_bet_starts_at_one_and_is_fair_at_the_true_mean() {
        assert!((above(&after(&[]), 0.0) - 1.0).abs() < 1e-12);
        let outcomes = [(-1.0, 0.15), (0.0, 0.65), (0.5, 0.2)];
        let (mut upward, mut downward) = (0.0, 0.0);
        for (first, second) in outcomes.iter().flat_map(|first| outcomes.map(|second| (first, second))) {
            let sequence = after(&[first.0, second.0]);
            upward += first.1 * second.1 * above(&sequence, -0.05);
            downward += first.1 * second.1 * below(&sequence, -0.05);
        }
        assert!((upward - 1.0).abs() < 1e-12 && (downward - 1.0).abs() < 1e-12, "{upward} {downward}");
    }

    #[test]
    fn the_interval_holds_its_estimate_even_at_the_extremes() {
        for changes in [vec![-1.0], vec![1.0; 5000], vec![-1.0; 5000], [1.0, -1.0, -1.0].repeat(5000)] {
            let found = difference(&after(&changes)).unwrap();
            assert!([-1.0, found.low, found.difference, found.high, 1.0].is_sorted(), "{found:?}");
        }
    }
}
