//! The sign-flip test on case differences. With one request a side it is McNemar's exact test.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::factorial::ln_binomial;

/// Differences are counted in steps of one over this, which is exact for up to ten repeats. Beyond that they
/// are rounded, and the test keeps its level because rounding ignores the sign.
const STEPS: f64 = 2520.0;

/// The most additions spent on an exact answer: over a thousand flipped cases at three repeats.
const EXACT_WORK: u64 = 4_000_000;

/// The chance of gaining so little, and of losing so little, if the sign of each flip were a coin toss.
///
/// `flips` are the case differences other than zero.
pub(super) fn tails(flips: &[f64]) -> (f64, f64) {
    let steps = |difference: &f64| (difference.abs() * STEPS).round().max(1.0) as u64;
    let unit = flips.iter().map(steps).fold(0, greatest_common_divisor).max(1);
    let sizes: Vec<u64> = flips.iter().map(|difference| steps(difference) / unit).collect();
    let gained: u64 =
        flips.iter().zip(&sizes).filter(|(difference, _)| **difference > 0.0).map(|(_, size)| size).sum();
    let lost = sizes.iter().sum::<u64>() - gained;

    let (below, at) = chance_below_and_at(&sizes, lost.min(gained));
    let (near, far) = ((below + at).min(1.0), 1.0 - below);
    if gained <= lost { (near, far) } else { (far, near) }
}

/// The chances that a random subset of `sizes` adds up to less than `sum`, and to exactly `sum`.
fn chance_below_and_at(sizes: &[u64], sum: u64) -> (f64, f64) {
    let count = sizes.len() as u64;
    if sizes.iter().all(|&size| size == 1) {
        let chance = |heads| (ln_binomial(count, heads) - count as f64 * std::f64::consts::LN_2).exp();
        ((0..sum).map(chance).sum(), chance(sum))
    } else if count.saturating_mul(sum) <= EXACT_WORK {
        enumerated(sizes, sum as usize)
    } else {
        approximated(sizes, sum as f64)
    }
}

fn enumerated(sizes: &[u64], sum: usize) -> (f64, f64) {
    let mut chances = vec![0.0; sum + 1];
    chances[0] = 1.0;
    for &size in sizes {
        for total in (0..=sum).rev() {
            let with = total.checked_sub(size as usize).map_or(0.0, |rest| chances[rest]);
            chances[total] = (chances[total] + with) / 2.0;
        }
    }
    (chances[..sum].iter().sum(), chances[sum])
}

/// Sums of random signs have lighter tails than the normal curve, so small p-values err on the large side.
fn approximated(sizes: &[u64], sum: f64) -> (f64, f64) {
    let mean = sizes.iter().sum::<u64>() as f64 / 2.0;
    let deviation = (sizes.iter().map(|size| size * size).sum::<u64>() as f64).sqrt() / 2.0;
    let up_to = |total: f64| Normal::standard().cdf((total - mean) / deviation);
    (up_to(sum - 0.5), up_to(sum + 0.5) - up_to(sum - 0.5))
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
