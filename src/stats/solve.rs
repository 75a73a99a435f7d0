//! Finds where a monotone condition starts to hold, which is how a test becomes an interval.

/// The point between `low` and `high` below which `holds` is false and above which it is true,
/// to a trillionth of the range.
pub(super) fn boundary(mut low: f64, mut high: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..40 {
        let middle = low.midpoint(high);
        if holds(middle) { high = middle } else { low = middle }
    }
    low.midpoint(high)
}
