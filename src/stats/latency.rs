//! Intervals for latency, from the order of the raw timings. They assume no distribution and draw no random number.

use serde::{Deserialize, Serialize};

use super::percentile::milliseconds;
use super::{Rate, Tally, Timing, rate};

/// How many times as long the new stack takes on the median case. Below 1, it is faster.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LatencyRatio {
    pub cases: u64,
    /// Counts a timeout as its limit, so it is only a guide when many cases are `censored`. The interval holds.
    pub ratio: f64,
    /// With `high`, the 95% interval. `None` where timeouts, or fewer than 6 cases, leave that side open.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The cases whose median timing on either stack is a timeout.
    pub censored: u64,
}

/// The 95% interval of a latency percentile, in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PercentileInterval {
    /// `None` where there are too few cases to bound it.
    pub low: Option<f64>,
    /// `None` where timeouts or too few cases leave it open: p50 takes 6 cases, p90 36, p95 72 and p99 368.
    pub high: Option<f64>,
}

/// The median over cases of new time over old time. Each case is its (old, new) timings, and its time on a stack
/// is their median. Cases that lack a timing on either side are skipped, and `None` means that none was left.
pub fn latency_ratio<'a>(
    cases: impl IntoIterator<Item = (&'a [Timing], &'a [Timing])>,
) -> Option<LatencyRatio> {
    let (mut ratios, mut spans) = (Vec::new(), Vec::new());
    for (old, new) in cases {
        let (Some(old), Some(new)) = (Span::median(old), Span::median(new)) else { continue };
        ratios.push(new.least / old.least);
        spans.push(vec![Span { least: new.least / old.most, most: new.most / old.least }]);
    }
    let ratio = median(ratios)?;
    let (low, high) = quantile_interval(&spans, 0.5);
    let censored = spans.iter().flatten().filter(|span| span.least < span.most).count() as u64;
    Some(LatencyRatio { cases: spans.len() as u64, ratio, low, high, censored })
}

/// The interval of a percentile (95 for p95) of all timings, which are given case by case because the repeats
/// of a case are not independent.
pub fn percentile_interval<'a>(
    cases: impl IntoIterator<Item = &'a [Timing]>,
    percent: u8,
) -> PercentileInterval {
    let spans: Vec<_> = cases.into_iter().map(|timings| timings.iter().map(Span::of).collect()).collect();
    let (low, high) = quantile_interval(&spans, f64::from(percent) / 100.0);
    let [low, high] = [low, high].map(|bound| bound.map(|micros| milliseconds(micros as u64)));
    PercentileInterval { low, high }
}

/// A positive value that is known to lie between two ends, which differ only after a timeout.
#[derive(Clone, Copy)]
struct Span {
    least: f64,
    most: f64,
}

impl Span {
    fn of(timing: &Timing) -> Self {
        let least = timing.micros.max(1) as f64;
        Self { least, most: if timing.censored { f64::INFINITY } else { least } }
    }

    fn median(timings: &[Timing]) -> Option<Self> {
        let spans = || timings.iter().map(Self::of);
        let least = median(spans().map(|span| span.least).collect())?;
        Some(Self { least, most: median(spans().map(|span| span.most).collect())? })
    }
}

/// Takes the geometric mean of two middle values, so that swapping the stacks inverts a ratio.
fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(if values.len() % 2 == 1 { upper } else { (values[values.len() / 2 - 1] * upper).sqrt() })
}

/// The values at which the interval of "the share that is no greater" holds `quantile`. With one value a case,
/// this is the exact interval between two order statistics. Each end takes a timeout at its least favourable.
fn quantile_interval(cases: &[Vec<Span>], quantile: f64) -> (Option<f64>, Option<f64>) {
    (
        first_limit(cases, |span| span.least, |share| share.high >= quantile),
        first_limit(cases, |span| span.most, |share| share.low >= quantile),
    )
}

/// The least `end` up to which the share of values is `enough`, unless that is zero or infinite.
fn first_limit(cases: &[Vec<Span>], end: fn(&Span) -> f64, enough: impl Fn(Rate) -> bool) -> Option<f64> {
    let reaches = |limit: f64| {
        let tally = |spans: &Vec<Span>| {
            let mut tally = Tally::default();
            spans.iter().for_each(|span| tally.record(end(span) <= limit));
            tally
        };
        rate(cases.iter().map(tally)).is_some_and(&enough)
    };
    if reaches(0.0) || !reaches(f64::MAX) {
        return None;
    }
    let mut limits: Vec<_> = cases.iter().flatten().map(end).filter(|limit| limit.is_finite()).collect();
    limits.sort_by(f64::total_cmp);
    limits.get(limits.partition_point(|&limit| !reaches(limit))).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn took(millis: u64) -> Timing {
        Timing { micros: millis * 1000, censored: false }
    }

    fn timeout(millis: u64) -> Timing {
        Timing { censored: true, ..took(millis) }
    }

    fn ratio_of(cases: &[(Vec<Timing>, Vec<Timing>)]) -> Option<LatencyRatio> {
        latency_ratio(cases.iter().map(|(old, new)| (old.as_slice(), new.as_slice())))
    }

    #[test]
    fn single_timings_match_scipy_quantile_test() {
        for (cases, percent, low, high) in [
            (5, 50, None, None),
            (6, 50, Some(1.0), Some(6.0)),
            (100, 50, Some(40.0), Some(61.0)),
            (100, 90, Some(84.0), Some(96.0)),
            (71, 95, Some(63.0), None),
            (72, 95, Some(64.0), Some(72.0)),
            (1000, 99, Some(983.0), Some(997.0)),
        ] {
            let timings: Vec<_> = (1..=cases).rev().map(took).collect();
            assert_eq!(percentile_interval(timings.chunks(1), percent), PercentileInterval { low, high });
        }
    }

    #[test]
    fn repeats_that_always_agree_do_not_narrow_a_percentile() {
        let timings: Vec<_> = (1..=100).flat_map(|millis| [took(millis); 3]).collect();
        assert_eq!(
            percentile_interval(timings.chunks(3), 90),
            PercentileInterval { low: Some(84.0), high: Some(96.0) }
        );
    }

    #[test]
    fn timeouts_leave_a_percentile_open_above() {
        let timings: Vec<_> = (1..=95).map(took).chain([timeout(200); 5]).collect();
        assert_eq!(
            percentile_interval(timings.chunks(1), 90),
            PercentileInterval { low: Some(84.0), high: None }
        );
    }

    #[test]
    fn the_ratio_is_paired_by_case_and_ignores_one_slow_repeat() {
        let case = |n: u64| (vec![took(n * 100), took(n * 100), timeout(90_000)], vec![took(n * n)]);
        let found = ratio_of(&(1..=100).map(case).collect::<Vec<_>>()).unwrap();
        assert_eq!((found.low, found.high, found.censored), (Some(0.4), Some(0.61), 0));
        assert!((found.ratio - 0.505).abs() < 1e-4);
    }

    #[test]
    fn timeouts_bound_the_ratio_on_one_side_only() {
        let slower = ratio_of(&vec![(vec![took(100)], vec![timeout(400)]); 10]).unwrap();
        assert_eq!(slower, LatencyRatio { cases: 10, ratio: 4.0, low: Some(4.0), high: None, censored: 10 });
        let faster = ratio_of(&vec![(vec![timeout(400)], vec![took(100)]); 10]).unwrap();
        assert_eq!((faster.low, faster.high), (None, Some(0.25)));
        let unknown = ratio_of(&vec![(vec![timeout(400)], vec![timeout(400)]); 10]).unwrap();
        assert_eq!((unknown.low, unknown.high), (None, None));
    }

    #[test]
    fn no_timings_give_no_figure() {
        assert_eq!(ratio_of(&[(vec![took(1)], vec![])]), None);
        assert_eq!(percentile_interval([], 50), PercentileInterval { low: None, high: None });
    }
}
