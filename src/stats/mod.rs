//! Intervals, paired tests and percentiles. No I/O, and it knows nothing of models.
//!
//! The case is the sampling unit throughout. Differences and margins are fractions: 0.05 is 5 points.
//!
//! | Question | Start at |
//! |---|---|
//! | How often does it pass? | [`rate`] |
//! | Do two stacks differ? | [`difference`] |
//! | Is it a regression? | [`decide`] |
//! | May the run stop here? | [`StopRule`] |
//! | Is the suite large enough? | [`smallest_margin`], [`cases_to_pass`] |
//! | How slow is it? | [`percentiles`], [`percentile_interval`], [`latency_ratio`] |

mod betting;
mod changes;
mod decision;
mod latency;
mod paired;
mod percentile;
mod rate;
mod sign_flip;
mod size;
mod solve;
mod stop;
mod tango;

pub use decision::{Decision, Measure, PairDecision, Role, Verdict, decide};
pub use latency::{LatencyRatio, PercentileInterval, latency_ratio, percentile_interval};
pub use paired::{Difference, Direction, Paired, difference};
pub use percentile::{Percentiles, Timing, percentiles};
pub use rate::{Rate, Tally, rate};
pub use size::{cases_to_pass, smallest_margin};
pub use stop::{StopRule, Watched};

/// The error rate of every interval and verdict.
pub const ALPHA: f64 = 0.05;

/// Less than this is rounding in a sum of case means, not a difference.
const ROUNDING: f64 = 1e-12;

#[cfg(test)]
mod testing;
