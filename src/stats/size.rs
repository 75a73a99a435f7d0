//! How many cases a margin takes.

use statrs::distribution::{ContinuousCDF, Normal};

use super::ROUNDING;
use super::changes::Changes;
use super::solve::boundary;
use super::tango::{Z, squared_score};

/// The smallest margin at which `cases` cases can pass, when the stacks score the same and a share `flips` of
/// the cases flip. With `flips` at 0 this is the best that the suite can ever do: 0.05 for 73 cases.
pub fn smallest_margin(cases: u64, flips: f64) -> f64 {
    let typical = Changes::typical(0.0, flips);
    boundary(0.0, 1.0, |margin| cases as f64 * squared_score(&typical, -margin) > Z * Z)
}

/// The fewest cases that pass at `margin`, on the terms of [`smallest_margin`]. `None` for a margin of zero.
pub fn cases_to_pass(margin: f64, flips: f64) -> Option<u64> {
    cases_to_rule_out(&Changes::typical(0.0, flips), margin)
}

/// How many cases like the `typical` one would rule out a loss of `margin`, if any number would.
pub(super) fn cases_to_rule_out(typical: &Changes, margin: f64) -> Option<u64> {
    let cases = || Z * Z / squared_score(typical, -margin);
    (typical.mean() + margin > ROUNDING).then(|| (cases() as u64).saturating_add(1))
}

/// About how many cases like the `typical` one would show their loss at the one-sided `level`.
pub(super) fn cases_to_show_loss(typical: &Changes, level: f64) -> u64 {
    let spread = -Normal::standard().inverse_cdf(level) * typical.mean_square().sqrt();
    let loss = -typical.mean();
    // Solves `cases * loss - 1 = spread * sqrt(cases)`, where the 1 allows for the exact test's steps.
    let root = (spread + (spread * spread + 4.0 * loss).sqrt()) / (2.0 * loss);
    (root * root).ceil() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_points_take_73_cases_when_none_flips() {
        assert_eq!(cases_to_pass(0.05, 0.0), Some(73));
    }

    #[test]
    fn the_smallest_margin_and_the_cases_to_pass_agree() {
        for (margin, flips) in [(0.05, 0.0), (0.05, 0.1), (0.01, 0.3), (0.2, 0.0)] {
            let cases = cases_to_pass(margin, flips).unwrap();
            assert!(smallest_margin(cases, flips) < margin && margin <= smallest_margin(cases - 1, flips));
        }
    }

    #[test]
    fn no_cases_settle_nothing_and_no_number_settles_a_margin_of_zero() {
        assert!(smallest_margin(0, 0.0) > 0.999_999);
        assert_eq!(cases_to_pass(0.0, 0.0), None);
    }
}
