//! The difference between two stacks on the same cases.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use super::changes::Changes;
use super::{ALPHA, Tally, sign_flip, tango};

/// One case on both stacks. The totals may differ.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Paired {
    pub old: Tally,
    pub new: Tally,
}

impl Paired {
    /// Counts the other requests, which turns a metric such as silent wrong into one where higher is better.
    #[must_use]
    pub fn inverted(self) -> Self {
        let invert = |tally: Tally| Tally { passed: tally.total - tally.passed, total: tally.total };
        Self { old: invert(self.old), new: invert(self.new) }
    }

    /// The new share of passes minus the old, or `None` if a side has no request. Below zero, the case broke.
    pub fn change(self) -> Option<f64> {
        let cross = |a: Tally, b: Tally| f64::from(a.passed) * f64::from(b.total);
        let scale = f64::from(self.old.total) * f64::from(self.new.total);
        (scale > 0.0).then(|| (cross(self.new, self.old) - cross(self.old, self.new)) / scale)
    }
}

/// Which way the two-sided test points at the 5% level, where higher is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Better,
    Worse,
    Unclear,
}

/// New minus old, with every case weighing the same.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub cases: u64,
    /// The cases whose share of passes rose.
    pub gains: u64,
    /// The cases whose share of passes fell.
    pub losses: u64,
    pub difference: f64,
    /// With `high`, the two-sided 95% interval.
    pub low: f64,
    pub high: f64,
    /// Two-sided.
    pub p: f64,
    /// One-sided: small when the new stack is worse.
    pub p_worse: f64,
    /// Follows `p`. With few flips, the interval can leave out zero while this is still unclear.
    pub direction: Direction,
    /// The mean squared change of a case. Without repeats, that is the share of cases that flipped.
    pub churn: f64,
}

impl Difference {
    /// Joins the changes with an interval and the two one-sided p-values.
    pub(super) fn new(changes: &Changes, (low, high): (f64, f64), (p_worse, p_better): (f64, f64)) -> Self {
        let p = (2.0 * p_worse.min(p_better)).min(1.0);
        let direction = match p <= ALPHA {
            true if p_worse < p_better => Direction::Worse,
            true => Direction::Better,
            false => Direction::Unclear,
        };
        let (gains, losses) = (changes.count(|change| change > 0.0), changes.count(|change| change < 0.0));
        let (cases, difference, churn) = (changes.cases() as u64, changes.mean(), changes.mean_square());
        Self { cases, gains, losses, difference, low, high, p, p_worse, direction, churn }
    }
}

/// Compares two stacks on one measure: Tango's interval, and McNemar's exact test or, with repeats, a sign-flip
/// test on case means. The order of the cases does not matter.
///
/// Cases that lack a request on either side are skipped, and `None` means that none was left.
pub fn difference(cases: impl IntoIterator<Item = Paired>) -> Option<Difference> {
    let (mut changes, mut flips, mut balanced) = (Changes::default(), Vec::new(), true);
    for case in cases {
        let Some(change) = case.change() else { continue };
        changes.add(change);
        balanced &= case.old.total == case.new.total;
        if change != 0.0 {
            flips.push(change);
        }
    }
    (changes.cases() > 0.0).then(|| {
        let (mut p_worse, mut p_better) = sign_flip::tails(&flips);
        // The side with more repeats meets more rare failures, so signs are no longer coin tosses, even between
        // identical stacks. The score test does not assume that they are, and has to agree.
        if !balanced {
            p_worse = p_worse.max(score_test(&changes.mirrored()));
            p_better = p_better.max(score_test(&changes));
        }
        Difference::new(&changes, tango::interval(&changes), (p_worse, p_better))
    })
}

/// The one-sided p-value of a gain, or a half where there was none.
fn score_test(changes: &Changes) -> f64 {
    Normal::standard().sf(tango::squared_score(changes, 0.0).max(0.0).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::testing::{alike, assert_close, table};

    /// The p-values are statsmodels' exact McNemar and SciPy's binomial tail. The limits come from maximising
    /// Tango's likelihood numerically with SciPy, so they do not share our algebra.
    #[test]
    fn single_requests_match_tango_and_mcnemar() {
        for (gains, losses, cases, expected) in [
            (1, 7, 21, [-0.51723228, -0.026003034, 0.0703125, 0.03515625]),
            (0, 0, 73, [-0.04999201, 0.04999201, 1.0, 1.0]),
            (0, 6, 50, [-0.23804818, -0.040090689, 0.03125, 0.015625]),
            (12, 2, 50, [0.061112407, 0.34470875, 0.012939453, 0.99908447]),
            (25, 25, 500, [-0.028543853, 0.028543853, 1.0, 0.55613759]),
            (86, 150, 1600, [-0.058998033, -0.021361565, 3.7159361e-5, 1.8579681e-5]),
            (20_000, 20_500, 100_000, [-0.0089442142, -0.0010556838, 0.013153825, 0.0065769126]),
        ] {
            let found = difference(table(gains, losses, cases)).unwrap();
            assert_eq!([found.gains, found.losses, found.cases], [gains, losses, cases].map(|n| n as u64));
            for (found, expected) in [found.low, found.high, found.p, found.p_worse].into_iter().zip(expected)
            {
                assert_close(found, expected);
            }
        }
    }

    #[test]
    fn repeats_match_scipy_exact_permutation_test() {
        let kinds = [(2, 3, 0), (3, 3, 1), (5, 2, 1), (3, 2, 3), (1, 0, 2), (6, 3, 3)];
        let found =
            difference(kinds.into_iter().flat_map(|(n, old, new)| alike(n, (old, 3), (new, 3)))).unwrap();
        assert_close(found.difference, -0.2);
        assert_close(found.p, 0.088745117);
        assert_close(found.p_worse, 0.044372559);
    }

    #[test]
    fn sixty_thousand_flips_come_close_to_the_exact_tail() {
        let kinds = [(19_800, 2, 3), (20_200, 3, 2), (9_900, 1, 3), (10_100, 3, 1)];
        let found =
            difference(kinds.into_iter().flat_map(|(n, old, new)| alike(n, (old, 3), (new, 3)))).unwrap();
        assert!((found.p_worse / 0.010540555 - 1.0).abs() < 1e-3, "{found:?}");
    }

    #[test]
    fn repeats_without_a_flip_leave_the_interval_as_wide_as_one_request() {
        assert_close(difference(alike(73, (2, 3), (2, 3))).unwrap().low, -0.04999201);
    }

    #[test]
    fn more_repeats_on_one_side_do_not_look_like_a_loss() {
        let found = difference([alike(8, (1, 1), (9, 10)), alike(72, (1, 1), (10, 10))].concat()).unwrap();
        assert_eq!((found.losses, found.direction), (8, Direction::Unclear));
    }

    #[test]
    fn inverting_a_measure_mirrors_its_difference() {
        let cases = [table(2, 12, 50), alike(3, (1, 3), (0, 3))].concat();
        let plain = difference(cases.clone()).unwrap();
        let mirrored = difference(cases.into_iter().map(Paired::inverted)).unwrap();
        assert_eq!((plain.direction, mirrored.direction), (Direction::Worse, Direction::Better));
        assert_eq!((plain.low, plain.gains, plain.p), (-mirrored.high, mirrored.losses, mirrored.p));
    }

    #[test]
    fn every_small_table_has_an_interval_around_its_estimate() {
        for (gains, losses) in (0..=8).flat_map(|gains| (0..=8 - gains).map(move |losses| (gains, losses))) {
            let found = difference(table(gains, losses, 8)).unwrap();
            assert!([-1.0, found.low, found.difference, found.high, 1.0].is_sorted(), "{found:?}");
            assert!(found.high - found.low > 0.5 && found.p > 0.0, "{found:?}");
        }
    }

    #[test]
    fn cases_measured_on_one_side_only_are_skipped() {
        assert_eq!(difference(alike(5, (1, 1), (0, 0))), None);
    }
}
