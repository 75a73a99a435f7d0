//! Latency percentiles from an HDR histogram, withheld where the sample is too small.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// One request's wall time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Timing {
    pub micros: u64,
    /// The request timed out, so it would have taken at least this long.
    pub censored: bool,
}

/// Nearest-rank percentiles of `n` timings, in milliseconds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    pub n: u64,
    pub p50: Option<f64>,
    pub p90: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
    /// The percentiles, such as "p95", that timeouts make only a lower bound.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at_least: Vec<String>,
}

/// The percentiles that the sample supports, to one part in 30,000.
///
/// A percentile needs a sample beyond it: 2 samples for p50, 10 for p90, 20 for p95 and 100 for p99.
pub fn percentiles(samples: &[Timing]) -> Percentiles {
    let n = samples.len();
    let longest = samples.iter().map(|sample| sample.micros).max().unwrap_or(0);
    let mut histogram = Histogram::<u32>::new_with_max(longest.max(2), 4).expect("the bounds are valid");
    samples.iter().for_each(|sample| histogram.saturating_record(sample.micros));

    let mut at_least = Vec::new();
    let [p50, p90, p95, p99] = [50, 90, 95, 99].map(|percent| {
        let rank = supported_rank(n, percent)?;
        // Half a rank down, so that rounding in the quantile cannot pick the next sample.
        let top = histogram.value_at_quantile((rank as f64 - 0.5) / n as f64);
        if samples.iter().filter(|sample| !sample.censored && sample.micros <= top).count() < rank {
            at_least.push(format!("p{percent}"));
        }
        Some(milliseconds(histogram.median_equivalent(top).min(longest)))
    });
    Percentiles { n: n as u64, p50, p90, p95, p99, at_least }
}

/// The percentile's rank from 1, unless that is the slowest sample.
fn supported_rank(n: usize, percent: u8) -> Option<usize> {
    Some((n * usize::from(percent)).div_ceil(100)).filter(|&rank| rank < n)
}

pub(super) fn milliseconds(micros: u64) -> f64 {
    micros as f64 / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timings(micros: impl IntoIterator<Item = u64>) -> Vec<Timing> {
        micros.into_iter().map(|micros| Timing { micros, censored: false }).collect()
    }

    #[test]
    fn percentiles_match_numpy_nearest_rank() {
        let found = percentiles(&timings((1..=250).map(|step| step * step * 17)));
        for (found, expected) in
            [(found.p50, 265.625), (found.p90, 860.625), (found.p95, 962.948), (found.p99, 1045.568)]
        {
            assert!((found.unwrap() / expected - 1.0).abs() < 1.0 / 30_000.0, "{found:?} is not {expected}");
        }
    }

    #[test]
    fn a_percentile_is_withheld_until_a_sample_lies_beyond_it() {
        for (samples, shown) in [(0, 0), (1, 0), (2, 1), (9, 1), (10, 2), (19, 2), (20, 3), (99, 3), (100, 4)]
        {
            let found = percentiles(&timings(0..samples));
            assert_eq!([found.p50, found.p90, found.p95, found.p99].iter().flatten().count(), shown);
        }
    }

    #[test]
    fn timeouts_stay_in_and_make_the_upper_percentiles_lower_bounds() {
        let mut samples = timings(1..=18);
        samples.extend([Timing { micros: 5000, censored: true }; 2]);
        let found = percentiles(&samples);
        assert_eq!((found.p90, found.p95), (Some(0.018), Some(5.0)));
        assert_eq!(found.at_least, ["p95"]);
    }

    #[test]
    fn the_longest_possible_timing_is_taken() {
        assert_eq!(percentiles(&timings([1000, u64::MAX])).p50, Some(1.0));
    }
}
