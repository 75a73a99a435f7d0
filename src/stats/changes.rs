//! How many cases changed by how much. Every paired statistic is worked out from this table.

use super::ROUNDING;

/// Each change between -1 and 1 with its number of cases, in ascending order. Few distinct changes occur, so the
/// work on this table does not grow with the suite, and the order in which cases came leaves no trace in it.
#[derive(Debug, Clone, Default)]
pub(super) struct Changes(Vec<(f64, f64)>);

impl Changes {
    /// One notional case, split between gaining, losing and staying so as to have this mean and mean square.
    pub fn typical(mean: f64, mean_square: f64) -> Self {
        // No table of gains and losses has fewer flips than its net change.
        let flips = mean_square.max(mean.abs());
        Self(vec![(-1.0, (flips - mean) / 2.0), (0.0, 1.0 - flips), (1.0, (flips + mean) / 2.0)])
    }

    pub fn add(&mut self, change: f64) {
        match self.0.binary_search_by(|(known, _)| known.total_cmp(&change)) {
            Ok(index) => self.0[index].1 += 1.0,
            Err(index) => self.0.insert(index, (change, 1.0)),
        }
    }

    /// The same cases with the stacks swapped.
    pub fn mirrored(&self) -> Self {
        Self(self.0.iter().rev().map(|&(change, cases)| (0.0 - change, cases)).collect())
    }

    /// The sum over all cases of a function of the change.
    pub fn sum(&self, of: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().map(|&(change, cases)| cases * of(change)).sum()
    }

    pub fn count(&self, counts: impl Fn(f64) -> bool) -> u64 {
        self.sum(|change| f64::from(counts(change))) as u64
    }

    pub fn cases(&self) -> f64 {
        self.sum(|_| 1.0)
    }

    /// Zero where there is no case.
    pub fn mean(&self) -> f64 {
        let mean = self.sum(|change| change) / self.cases();
        if mean.abs() >= ROUNDING { mean } else { 0.0 }
    }

    pub fn mean_square(&self) -> f64 {
        self.sum(|change| change * change) / self.cases()
    }
}
