//! What the unit tests of the statistics share.

use super::{Paired, Tally};

/// `count` cases alike, each side given as (passed, total).
pub(super) fn alike(count: usize, old: (u32, u32), new: (u32, u32)) -> Vec<Paired> {
    let [old, new] = [old, new].map(|(passed, total)| Tally { passed, total });
    vec![Paired { old, new }; count]
}

/// Cases of one request a side: first the gains, then the losses, then those that pass twice.
pub(super) fn table(gains: usize, losses: usize, cases: usize) -> Vec<Paired> {
    let steady = cases - gains - losses;
    [alike(gains, (0, 1), (1, 1)), alike(losses, (1, 1), (0, 1)), alike(steady, (1, 1), (1, 1))].concat()
}

/// Agreement to six significant digits.
#[track_caller]
pub(super) fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs(), "found {found}, expected {expected}");
}
