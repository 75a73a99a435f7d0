//! A rate and its 95% interval, with the case as the sampling unit.

use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

use super::ALPHA;
use super::solve::boundary;

/// One case's requests: how many there were, and how many the metric counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub passed: u32,
    pub total: u32,
}

impl Tally {
    /// Adds one request.
    pub fn record(&mut self, passed: bool) {
        self.passed += u32::from(passed);
        self.total += 1;
    }
}

/// `count` of `of` requests, which came from `cases` cases, with a 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rate {
    pub count: u64,
    pub of: u64,
    pub rate: f64,
    pub low: f64,
    pub high: f64,
    pub cases: u64,
}

/// The rate over all requests, with a Clopper-Pearson interval on the effective sample size.
///
/// Cases with no request are skipped, and `None` means that none was left.
pub fn rate(cases: impl IntoIterator<Item = Tally>) -> Option<Rate> {
    let mut sums = Sums::default();
    cases.into_iter().filter(|case| case.total > 0).for_each(|case| sums.add(case));
    (sums.cases > 0).then(|| {
        let rate = sums.passed as f64 / sums.total as f64;
        let (low, high) = clopper_pearson(rate, sums.effective_size());
        Rate { count: sums.passed, of: sums.total, rate, low, high, cases: sums.cases }
    })
}

/// Whole numbers, so that "the case means do not vary" is decided exactly.
#[derive(Default)]
struct Sums {
    cases: u64,
    passed: u64,
    total: u64,
    passed_squared: u128,
    total_squared: u128,
    product: u128,
}

impl Sums {
    fn add(&mut self, case: Tally) {
        let (passed, total) = (u64::from(case.passed), u64::from(case.total));
        self.cases += 1;
        self.passed += passed;
        self.total += total;
        self.passed_squared += u128::from(passed * passed);
        self.total_squared += u128::from(total * total);
        self.product += u128::from(passed * total);
    }

    /// How many independent requests would give the variance that the case means show (Korn and Graubard).
    fn effective_size(&self) -> f64 {
        let (passed, total) = (u128::from(self.passed), u128::from(self.total));
        // The sum of squared residuals `case.passed - rate * case.total`, times `total` squared.
        let spread = total * total * self.passed_squared + passed * passed * self.total_squared
            - 2 * total * passed * self.product;
        let (cases, requests) = (self.cases as f64, self.total as f64);
        if spread == 0 {
            return cases;
        }
        let rate = self.passed as f64 / requests;
        let variance = cases / (cases - 1.0) * spread as f64 / requests.powi(4);
        let inflation = requests * variance / (rate * (1.0 - rate));
        // A few scattered failures do not show that no case fails every time. So the inflation is averaged with
        // that of one such case, each weighted by the requests with the rarer outcome that stand behind it.
        let (rare, repeats) = (self.passed.min(self.total - self.passed) as f64, requests / cases);
        let inflation = (rare * inflation + repeats * repeats) / (rare + repeats);
        (requests / inflation).clamp(cases, requests)
    }
}

fn clopper_pearson(rate: f64, size: f64) -> (f64, f64) {
    let lower = |rate: f64| {
        if rate == 0.0 {
            return 0.0;
        }
        let count = rate * size;
        boundary(0.0, rate, |bound| beta_reg(count, size - count + 1.0, bound) > ALPHA / 2.0)
    };
    (lower(rate), 1.0 - lower(1.0 - rate))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::testing::assert_close;

    /// (cases, passed, total) for each kind of case.
    fn rate_of(kinds: &[(usize, u32, u32)]) -> Rate {
        rate(kinds.iter().flat_map(|&(cases, passed, total)| vec![Tally { passed, total }; cases])).unwrap()
    }

    #[test]
    fn single_requests_match_statsmodels_clopper_pearson() {
        for (passed, cases, low, high) in [
            (0, 20, 0.0, 0.16843347),
            (20, 20, 0.83156653, 1.0),
            (1, 29, 0.00087264688, 0.1776443),
            (81, 263, 0.25273675, 0.36762192),
            (49, 50, 0.89353045, 0.99949377),
            (3, 100_000, 6.186764e-6, 8.7670203e-5),
            (500_000, 1_000_000, 0.49901952, 0.50098048),
        ] {
            let found = rate_of(&[(passed, 1, 1), (cases - passed, 0, 1)]);
            assert_close(found.low, low);
            assert_close(found.high, high);
        }
    }

    #[test]
    fn repeats_match_scipy_beta_quantiles_at_the_effective_size() {
        let found = rate_of(&[(12, 3, 3), (4, 2, 3), (2, 1, 3), (2, 0, 3)]);
        assert_eq!((found.count, found.of, found.cases), (46, 60, 20));
        assert_close(found.low, 0.56844595);
        assert_close(found.high, 0.90491521);
    }

    #[test]
    fn repeats_that_always_agree_add_no_certainty() {
        assert_close(rate_of(&[(20, 5, 5)]).low, 0.83156653);
        assert_close(rate_of(&[(49, 5, 5), (1, 0, 5)]).low, 0.89353045);
    }

    #[test]
    fn the_effective_size_never_exceeds_the_requests() {
        let found = rate_of(&[(498, 1, 2), (1, 2, 2), (1, 0, 2)]);
        assert_close(found.low, 0.46854917);
    }

    #[test]
    fn no_requests_give_no_rate() {
        assert_eq!(rate([Tally::default()]), None);
    }
}
