//! What a set of cases is large enough to settle, said before anything is measured.

use super::wording::{decimal, points};
use crate::stats::{Tally, cases_to_pass, rate, smallest_margin};
use crate::suite::{Basis, Case, Criterion, Metric, Split};
use crate::words::count;

/// A common share of cases that flip between two runs of one stack, when it samples.
const NOISY: f64 = 0.1;

/// One sentence on the margin, and one for each criterion whose bound even a flawless run would miss.
pub fn reach(cases: &[&Case], margin: f64, accept: &[Criterion]) -> Vec<String> {
    let out_of_reach = accept.iter().filter_map(|criterion| bound_out_of_reach(cases, criterion));
    std::iter::once(margin_in_reach(cases, margin)).chain(out_of_reach).collect()
}

fn margin_in_reach(cases: &[&Case], margin: f64) -> String {
    let deciding = || cases.iter().filter(|case| case.split != Split::Dev);
    let keyed = deciding().filter(|case| case.has_key()).count();
    let size = if keyed > 0 { keyed } else { deciding().count() } as u64;
    if size == 0 {
        return "No comparison can be settled: verdicts leave out `dev` cases.".to_owned();
    }
    let [best, noisy] =
        [0.0, NOISY].map(|flips| points((smallest_margin(size, flips) * 1000.0).ceil() / 1000.0));
    let [fewest, likely] = [0.0, NOISY].map(|flips| cases_to_pass(margin, flips).unwrap_or(u64::MAX));
    let which = if keyed > 0 && keyed < deciding().count() { " with a key" } else { "" };
    let ours = if size < fewest {
        format!("cannot pass: it takes {fewest} cases, or {likely} with such flips")
    } else if size < likely {
        format!("passes only if few flip: with such flips it takes {likely} cases")
    } else {
        "is within reach".to_owned()
    };
    format!(
        "{}{which} can settle a margin of {best} if no case flips, and of {noisy} if {}% do. \
         The margin of {} {ours}.",
        count(size, "case"),
        decimal(NOISY * 100.0, 0),
        points(margin)
    )
}

fn bound_out_of_reach(cases: &[&Case], criterion: &Criterion) -> Option<String> {
    let metric: Metric = criterion.metric.parse().ok().filter(|_| criterion.on == Basis::Bound)?;
    let needs_key = matches!(metric, Metric::Semantic | Metric::Critical | Metric::SilentWrong);
    let counted = cases
        .iter()
        .filter(|case| super::criteria::covers(criterion, case) && (case.has_key() || !needs_key));
    let flawless = rate(counted.map(|_| Tally { passed: 1, total: 1 }))?;
    let missed = criterion.min.is_some_and(|min| flawless.low < min)
        || criterion.max.is_some_and(|max| 1.0 - flawless.low > max);
    missed.then(|| {
        format!(
            "The criterion `{}` cannot pass: on {}, even a flawless run leaves an interval {} wide.",
            super::criteria::describe(criterion),
            count(flawless.cases, "case"),
            points(1.0 - flawless.low)
        )
    })
}
