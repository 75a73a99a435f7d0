//! How many cases a margin takes.

use statrs::distribution::{ContinuousCDF, Normal};

use super::ROUNDING;
use super::tango::{Moments, Z};

/// The smallest margin at which `cases` cases can pass, when the stacks score the same and a share `flips` of
/// the cases flip. With `flips` at 0 this is the best that the suite can ever do: 0.05 for 73 cases.
pub fn smallest_margin(cases: u64, flips: f64) -> f64 {
    if cases == 0 { 1.0 } else { Moments::new(0.0, flips).interval(cases).1 }
}

/// The fewest cases that pass at `margin`, on the terms of [`smallest_margin`]. `None` for a margin of zero.
pub fn cases_to_pass(margin: f64, flips: f64) -> Option<u64> {
    cases_to_rule_out(Moments::new(0.0, flips), margin)
}

/// How many cases like those seen would rule out a loss of `margin`, if any number would.
pub(super) fn cases_to_rule_out(seen: Moments, margin: f64) -> Option<u64> {
    let room = seen.mean + margin;
    (room > ROUNDING).then(|| ((Z * Z * seen.variance(-margin) / (room * room)) as u64).saturating_add(1))
}

/// About how many cases like those seen would show their loss at the one-sided `level`.
pub(super) fn cases_to_show_loss(seen: Moments, level: f64) -> u64 {
    let spread = -Normal::standard().inverse_cdf(level) * seen.flips.sqrt();
    let loss = -seen.mean;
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
        assert_eq!((smallest_margin(0, 0.0), cases_to_pass(0.0, 0.0)), (1.0, None));
    }
}
