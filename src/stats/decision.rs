//! The regression verdict over every pair and measure of a finished comparison.

use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::size::{cases_to_rule_out, cases_to_show_loss};
use super::{ALPHA, Difference, Direction, ROUNDING};

/// The share of a pair's error rate that goes to its overall measures, when it has secondary ones too.
const OVERALL_WEIGHT: f64 = 0.75;

/// The answer to "did it get worse?".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Regression,
    Inconclusive,
}

impl Verdict {
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Regression => "regression",
            Self::Inconclusive => "inconclusive",
        }
    }

    /// A regression if any pair has one, a pass if there are pairs and all pass, and otherwise inconclusive.
    pub fn overall(pairs: impl IntoIterator<Item = Self>) -> Self {
        let graver = |a, b| if a == Self::Regression || b == Self::Pass { a } else { b };
        pairs.into_iter().reduce(graver).unwrap_or(Self::Inconclusive)
    }
}

/// What a measure may decide. Any measure can make a regression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Overall, and must rule out a loss of the margin for the pair to pass: semantic and silent wrong, or
    /// schema where no case has a key. A pair without a gate never passes.
    Gate,
    /// Overall, and need not pass: schema, where there are keys.
    Overall,
    /// A family or a critical field. It need not pass, and gets less of the error rate.
    Secondary,
}

/// One measure of one pair.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    pub role: Role,
    /// Higher must be better: build silent wrong from [`Paired::inverted`](super::Paired::inverted) cases.
    pub difference: Difference,
}

/// The verdict on one pair.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PairDecision {
    pub verdict: Verdict,
    /// The positions of the measures that regressed, in the order given. Empty unless it is a regression.
    pub regressed: Vec<usize>,
    /// For an inconclusive pair, about how many cases in all would settle it if they behaved like those seen.
    /// `None` where no number would, as when the estimate is exactly the margin.
    pub cases_needed: Option<u64>,
}

/// The verdict on a whole comparison.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub verdict: Verdict,
    /// In the order given.
    pub pairs: Vec<PairDecision>,
}

/// Decides a comparison that did not stop early. Give it every pair, each with all of its measures, in one call:
/// they share one weighted Holm correction, which keeps false regressions within 5% for the whole verdict.
///
/// A pair is a regression when a measure is significantly worse, by an estimate beyond `margin`. Otherwise it
/// passes when the interval of every gate rules out a loss of `margin`. Leave out measures that have no case.
pub fn decide(pairs: &[Vec<Measure>], margin: f64) -> Decision {
    let weights: Vec<_> = pairs
        .iter()
        .map(|measures| weights(measures.iter().map(|measure| measure.role), pairs.len()))
        .collect();
    let p_values = pairs.iter().flatten().map(|measure| measure.difference.p_worse);
    let mut significant = holm(&p_values.zip(weights.concat()).collect::<Vec<_>>()).into_iter();

    let decide_pair = |(measures, weights): (&Vec<Measure>, &Vec<f64>)| {
        let mut regressed = Vec::new();
        for (position, Measure { difference, .. }) in measures.iter().enumerate() {
            // A lone measure gets the whole one-sided level, and must not regress while it reads "unclear".
            let worse = significant.next() == Some(true) && difference.direction == Direction::Worse;
            if worse && beyond(difference.difference, margin) {
                regressed.push(position);
            }
        }
        let gates = || measures.iter().zip(weights).filter(|(measure, _)| measure.role == Role::Gate);
        let open: Vec<_> = gates().filter(|(gate, _)| gate.difference.low <= -margin).collect();
        let (verdict, cases_needed) = if !regressed.is_empty() {
            (Verdict::Regression, None)
        } else if open.is_empty() && gates().next().is_some() {
            (Verdict::Pass, None)
        } else {
            (Verdict::Inconclusive, cases_needed(&open, margin))
        };
        PairDecision { verdict, regressed, cases_needed }
    };
    let pairs: Vec<_> = pairs.iter().zip(&weights).map(decide_pair).collect();
    Decision { verdict: Verdict::overall(pairs.iter().map(|pair| pair.verdict)), pairs }
}

/// Whether `difference` is a loss of more than `margin`.
pub(super) fn beyond(difference: f64, margin: f64) -> bool {
    difference < -margin - ROUNDING
}

/// Each measure's share of the error rate, for one of `pairs` pairs.
pub(super) fn weights(roles: impl Iterator<Item = Role> + Clone, pairs: usize) -> Vec<f64> {
    let secondary = roles.clone().filter(|&role| role == Role::Secondary).count();
    let overall = roles.clone().count() - secondary;
    let weight = |role| match role {
        Role::Secondary => (1.0 - OVERALL_WEIGHT) / secondary as f64,
        Role::Gate | Role::Overall => OVERALL_WEIGHT / overall as f64,
    };
    let total = roles.clone().map(weight).sum::<f64>() * pairs.max(1) as f64;
    roles.map(|role| weight(role) / total).collect()
}

/// Which of the (p-value, weight) tests Holm's weighted step-down procedure rejects.
fn holm(tests: &[(f64, f64)]) -> Vec<bool> {
    let scaled = |index: usize| tests[index].0 / tests[index].1;
    let mut order: Vec<_> = (0..tests.len()).collect();
    order.sort_by(|&a, &b| scaled(a).total_cmp(&scaled(b)));
    let mut remaining: f64 = tests.iter().map(|(_, weight)| weight).sum();
    let mut rejected = vec![false; tests.len()];
    for index in order {
        if scaled(index) * remaining > ALPHA {
            break;
        }
        rejected[index] = true;
        remaining -= tests[index].1;
    }
    rejected
}

/// One open gate beyond the margin can settle the pair as a regression. A pass takes all of them.
fn cases_needed(open: &[(&Measure, &f64)], margin: f64) -> Option<u64> {
    let mut to_regress = Vec::new();
    let mut to_pass = Vec::new();
    for &(Measure { difference, .. }, weight) in open {
        let (seen, more) = (Changes::typical(difference.difference, difference.churn), difference.cases + 1);
        if beyond(difference.difference, margin) {
            to_regress.push(cases_to_show_loss(&seen, ALPHA * weight.min(0.5)).max(more));
        }
        to_pass.push(cases_to_rule_out(&seen, margin).map(|cases| cases.max(more)));
    }
    to_regress
        .into_iter()
        .min()
        .or_else(|| to_pass.into_iter().collect::<Option<Vec<_>>>()?.into_iter().max())
}

#[cfg(test)]
mod tests {
    use super::Role::{Gate, Overall, Secondary};
    use super::Verdict::{Inconclusive, Pass, Regression};
    use super::*;
    use crate::stats::difference;
    use crate::stats::testing::table;

    fn measure(role: Role, gains: usize, losses: usize, cases: usize) -> Measure {
        Measure { role, difference: difference(table(gains, losses, cases)).unwrap() }
    }

    fn one_pair(measures: &[Measure]) -> (Verdict, Vec<usize>, Option<u64>) {
        let pair = decide(&[measures.to_vec()], 0.05).pairs.remove(0);
        (pair.verdict, pair.regressed, pair.cases_needed)
    }

    #[test]
    fn equal_weights_match_statsmodels_holm() {
        assert_eq!(
            holm(&[0.03, 0.001, 0.012, 0.04, 0.016].map(|p| (p, 0.2))),
            [false, true, true, false, true]
        );
    }

    #[test]
    fn a_heavier_test_is_rejected_at_a_larger_p_value() {
        assert_eq!(holm(&[(0.03, 0.8), (0.03, 0.1), (0.9, 0.1)]), [true, false, false]);
    }

    #[test]
    fn without_flips_73_cases_pass_and_fewer_ask_for_73() {
        assert_eq!(one_pair(&[measure(Gate, 0, 0, 73)]), (Pass, vec![], None));
        assert_eq!(one_pair(&[measure(Gate, 0, 0, 20)]), (Inconclusive, vec![], Some(73)));
    }

    #[test]
    fn every_gate_must_rule_out_the_margin_and_nothing_else_need() {
        let (steady, noisy) = (measure(Gate, 0, 0, 100), |role| measure(role, 10, 10, 100));
        assert_eq!(one_pair(&[steady, noisy(Gate)]).0, Inconclusive);
        assert_eq!(one_pair(&[steady, noisy(Overall), noisy(Secondary)]).0, Pass);
    }

    #[test]
    fn a_broken_family_is_a_regression_behind_a_steady_total() {
        let measures =
            [measure(Gate, 12, 12, 500), measure(Secondary, 12, 0, 480), measure(Secondary, 0, 12, 20)];
        assert_eq!(one_pair(&measures), (Regression, vec![2], None));
    }

    #[test]
    fn a_certain_loss_within_the_margin_is_no_regression() {
        assert_eq!(one_pair(&[measure(Gate, 0, 30, 1000)]).0, Pass);
        assert_eq!(one_pair(&[measure(Gate, 0, 50, 1000)]), (Inconclusive, vec![], None));
        assert_eq!(one_pair(&[measure(Gate, 0, 51, 1000)]).0, Regression);
    }

    #[test]
    fn a_loss_that_reads_unclear_is_no_regression() {
        assert_eq!(one_pair(&[measure(Gate, 1, 7, 21)]).0, Inconclusive);
    }

    #[test]
    fn pairs_share_one_correction() {
        let (worse, same) = (vec![measure(Gate, 0, 6, 80)], vec![measure(Gate, 0, 0, 80)]);
        assert_eq!(decide(&[same.clone(), worse.clone()], 0.05).verdict, Regression);
        assert_eq!(decide(&[same.clone(), same.clone(), same, worse], 0.05).verdict, Inconclusive);
    }

    #[test]
    fn the_cases_asked_for_do_settle_it() {
        for (gains, losses, cases, verdict) in
            [(2, 2, 40, Pass), (0, 1, 50, Pass), (0, 2, 20, Regression), (2, 5, 20, Regression)]
        {
            let scaled =
                |times: usize| one_pair(&[measure(Gate, gains * times, losses * times, cases * times)]);
            let times = (scaled(1).2.unwrap() as usize).div_ceil(cases);
            assert_eq!(
                (scaled(times / 2).0, scaled(times).0),
                (Inconclusive, verdict),
                "{gains} {losses} {cases}"
            );
        }
    }

    #[test]
    fn nothing_measured_never_passes() {
        assert_eq!(decide(&[], 0.05).verdict, Inconclusive);
        assert_eq!(one_pair(&[]), (Inconclusive, vec![], None));
    }

    #[test]
    fn the_gravest_pair_gives_the_overall_verdict() {
        assert_eq!(Verdict::overall([Pass, Pass]), Pass);
        assert_eq!(Verdict::overall([Pass, Inconclusive, Pass]), Inconclusive);
        assert_eq!(Verdict::overall([Inconclusive, Regression, Inconclusive, Pass]), Regression);
    }
}
