//! Intervals, paired tests and percentiles. No I/O, and it knows nothing of models.

mod percentile;
mod rate;
mod solve;

pub use percentile::{Percentiles, Timing, percentiles};
pub use rate::{Rate, Tally, rate};

/// The error rate of every interval and verdict.
pub const ALPHA: f64 = 0.05;
