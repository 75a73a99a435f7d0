//! Tango's score interval for a paired difference, in a form that also takes case means.
//!
//! Tango divides the distance from a tested value by the variance of the likeliest distribution that has that
//! value as its mean. Here that distribution may use every change that was seen, and also -1 and 1, which were
//! possible. Without repeats that is Tango's own statistic. With them, it keeps its width when no case flips.
//!
//! The likeliest distribution divides each case's weight by `1 + tilt * (change - tested)`, and gives what is
//! left to -1. Its variance works out as `(mean - tested) / tilt`.

use super::changes::Changes;
use super::solve::boundary;

/// The normal quantile that leaves `ALPHA / 2` in each tail.
pub(super) const Z: f64 = 1.959963984540054;

/// The two-sided 95% interval of the mean change.
pub(super) fn interval(changes: &Changes) -> (f64, f64) {
    (low(changes), -low(&changes.mirrored()))
}

/// The square of the score statistic, for a `tested` value below the mean.
pub(super) fn squared_score(changes: &Changes, tested: f64) -> f64 {
    let tilt = boundary(0.0, 1.0 / (1.0 + tested).max(f64::EPSILON), |tilt| reaches(changes, tested, tilt));
    changes.cases() * (changes.mean() - tested) * tilt
}

fn low(changes: &Changes) -> f64 {
    let (cases, mean) = (changes.cases(), changes.mean());
    // The score is at most `Z` just when the tilt that would make it `Z` is enough.
    boundary(-1.0, mean, |tested| reaches(changes, tested, Z * Z / (cases * (mean - tested))))
}

/// Whether this much tilt brings the mean down to `tested`.
fn reaches(changes: &Changes, tested: f64, tilt: f64) -> bool {
    tilt * (1.0 + tested) >= 1.0
        || changes.sum(|change| (change - tested) / (1.0 + tilt * (change - tested))) <= 0.0
}
