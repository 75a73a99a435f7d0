//! Tango's score interval for a paired difference, in a form that also takes case means.
//!
//! Tango's statistic needs only the mean difference and the share of cases that flipped. With repeats, the mean
//! squared difference takes the place of that share, which gives the same variance. The part of the variance
//! that comes from the tested value stays, so the interval keeps its width when no case flips.

use super::solve::boundary;

/// The normal quantile that leaves `ALPHA / 2` in each tail.
pub(super) const Z: f64 = 1.959963984540054;

/// What the score test needs to know of the case differences.
#[derive(Debug, Clone, Copy)]
pub(super) struct Moments {
    pub mean: f64,
    /// The share of cases that flipped, or its equivalent with repeats.
    pub flips: f64,
}

impl Moments {
    pub fn new(mean: f64, mean_square: f64) -> Self {
        // No table of gains and losses has fewer flips than its net change.
        Self { mean, flips: mean_square.max(mean.abs()) }
    }

    /// The variance of one case's difference, fitted by maximum likelihood with the true difference at `truth`.
    pub fn variance(self, truth: f64) -> f64 {
        let losses = (self.flips - self.mean) / 2.0;
        let slope = self.flips - (2.0 - self.mean) * truth;
        let root = (slope * slope + 8.0 * losses * truth * (1.0 - truth)).max(0.0).sqrt();
        ((slope + root) / 2.0 + truth * (1.0 - truth)).max(0.0)
    }

    /// The two-sided 95% interval.
    pub fn interval(self, cases: u64) -> (f64, f64) {
        (self.low(cases), -Self { mean: -self.mean, ..self }.low(cases))
    }

    fn low(self, cases: u64) -> f64 {
        boundary(-1.0, self.mean, |truth| {
            self.mean - truth < Z * (self.variance(truth) / cases as f64).sqrt()
        })
    }
}
