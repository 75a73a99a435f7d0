//! A suite's `[[accept]]` criteria, held against each candidate in each mode.

use serde::Serialize;

use super::judged::{by_case, rate_by_case};
use super::wording::{apart_from, decimal};
use super::{Judged, Request, Status};
use crate::spelled_enum;
use crate::stats::{Rate, Timing, percentile_interval, percentiles};
use crate::suite::{Basis, Case, Criterion, Metric, Mode, Split, View};
use crate::words::count;

spelled_enum! {
    /// Whether something that was asked for holds. Of several, the greatest counts.
    Standing {
        Pass = "pass",
        Inconclusive = "inconclusive",
        Fail = "fail",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct CriterionResult {
    /// As the suite states it.
    #[serde(flatten)]
    pub criterion: Stated,
    /// The criterion in words: "semantic at least 90%".
    pub label: String,
    pub candidate: String,
    pub mode: Mode,
    pub view: View,
    pub verdict: Standing,
    /// A rate or milliseconds, with its 95% interval. Absent where it was not measured, or a side is open.
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub cases: u64,
    /// What was found, in words: "85% (62 to 97) on 20 cases".
    pub found: String,
}

/// A criterion without its mode and view, which a result always names.
#[derive(Debug, Clone, Serialize)]
pub struct Stated {
    pub metric: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub on: Basis,
    pub family: Option<String>,
    pub field: Option<String>,
    pub split: Option<Split>,
}

#[derive(Clone, Copy)]
struct Estimate {
    value: f64,
    low: Option<f64>,
    high: Option<f64>,
    /// Timeouts make the value a lower bound.
    at_least: bool,
    cases: u64,
}

pub(super) fn results(judged: &Judged) -> Vec<CriterionResult> {
    if judged.suite.accept.is_empty() {
        return Vec::new();
    }
    let (plan, series, status) = (&judged.run.plan, judged.series(), judged.status());
    let mut results = Vec::new();
    for criterion in &judged.suite.accept {
        for (candidate, name) in plan.candidates.iter().enumerate() {
            // A mode that a criterion names is owed a result even where it was not measured.
            let is_owed = |mode: &&Mode| {
                criterion
                    .mode
                    .map_or_else(|| series.contains_key(&(candidate, **mode)), |named| named == **mode)
            };
            for &mode in Mode::ALL.iter().filter(is_owed) {
                let all = series.get(&(candidate, mode)).map_or(&[][..], Vec::as_slice);
                let doubt = match status {
                    Status::Incomplete => Some("the run is incomplete"),
                    Status::StoppedEarly if by_case(all).count() < plan.cases.len() => {
                        Some("it stopped early")
                    }
                    _ => None,
                };
                results.push(result(judged, criterion, name, mode, all, doubt));
            }
        }
    }
    results
}

/// Whether a criterion speaks of a case. Without a `split`, it pools all but `dev`, as verdicts do.
pub(super) fn covers(criterion: &Criterion, case: &Case) -> bool {
    criterion.split.map_or(case.split != Split::Dev, |split| split == case.split)
        && (criterion.family.is_none() || criterion.family == case.family)
}

pub(super) fn describe(criterion: &Criterion) -> String {
    let Criterion { metric, field, family, split, view, .. } = criterion;
    let (scale, unit) = unit_of(criterion);
    let limit = |word: &str, limit: Option<f64>| {
        limit.map(|limit| format!("{word} {}{unit}", decimal(limit * scale, 6)))
    };
    let limits: Vec<String> =
        [limit("at least", criterion.min), limit("at most", criterion.max)].into_iter().flatten().collect();
    let parts = [
        Some(metric.clone()),
        field.as_ref().map(|field| format!("of {field}")),
        family.as_ref().map(|family| format!("in the family {family}")),
        split.map(|split| format!("on {split} cases")),
        view.map(|view| format!("in the {view} view")),
        Some(limits.join(" and ")),
        (criterion.on == Basis::Bound).then(|| "over its whole interval".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn unit_of(criterion: &Criterion) -> (f64, &'static str) {
    if criterion.metric.parse::<Metric>().is_ok() { (100.0, "%") } else { (1.0, " ms") }
}

fn result(
    judged: &Judged,
    criterion: &Criterion,
    candidate: &str,
    mode: Mode,
    all: &[&Request],
    mut doubt: Option<&str>,
) -> CriterionResult {
    let view = criterion.view.unwrap_or(judged.suite.regression.view);
    let mut requests: Vec<&Request> =
        all.iter().copied().filter(|request| covers(criterion, &judged.suite.cases[request.case])).collect();
    let standing = |estimate: Option<Estimate>| {
        estimate.map_or(Standing::Inconclusive, |found| found.against(criterion))
    };
    let mut absent =
        if requests.is_empty() { "not measured: the run has no such request" } else { "not measured" };
    let estimate = if let Ok(metric) = criterion.metric.parse() {
        rate_of(judged, criterion, metric, &requests, view).map(Estimate::from)
    } else {
        let estimate = latency(criterion, &requests, view);
        if requests.iter().any(|request| request.timing(view).is_some()) {
            absent = "too few requests for that percentile";
        }
        requests.retain(|request| request.took_its_time(view));
        if standing(estimate) == Standing::Pass
            && standing(latency(criterion, &requests, view)) != Standing::Pass
        {
            doubt = doubt.or(Some("it holds only with the requests that failed"));
        }
        estimate
    };
    let found = estimate.map_or_else(|| absent.to_owned(), |estimate| estimate.in_words(criterion));
    let Criterion { metric, min, max, on, family, field, split, .. } = criterion.clone();
    CriterionResult {
        criterion: Stated { metric, min, max, on, family, field, split },
        label: describe(criterion),
        candidate: candidate.to_owned(),
        mode,
        view,
        verdict: if doubt.is_some() { Standing::Inconclusive } else { standing(estimate) },
        value: estimate.map(|estimate| estimate.value),
        low: estimate.and_then(|estimate| estimate.low),
        high: estimate.and_then(|estimate| estimate.high),
        cases: estimate.map_or(0, |estimate| estimate.cases),
        found: doubt.map(|doubt| format!("{found}, but {doubt}")).unwrap_or(found),
    }
}

fn rate_of(
    judged: &Judged,
    criterion: &Criterion,
    metric: Metric,
    requests: &[&Request],
    view: View,
) -> Option<Rate> {
    let Some(path) = &criterion.field else { return judged.metric_rate(requests, view, metric) };
    let field = judged.judge.fields().iter().position(|field| field.path == *path)?;
    rate_by_case(requests, |request| {
        judged.judge.fields_of(request.case).contains(&field).then(|| request.views[view].has_right(field))
    })
}

fn latency(criterion: &Criterion, requests: &[&Request], view: View) -> Option<Estimate> {
    let name = criterion.metric.strip_prefix("latency_")?.strip_suffix("_ms")?;
    let timings = |case: &[&Request]| case.iter().filter_map(|request| request.timing(view)).collect();
    let cases: Vec<Vec<Timing>> = by_case(requests).map(timings).collect();
    let all = percentiles(&cases.concat());
    let (percent, value) = [(50, all.p50), (90, all.p90), (95, all.p95), (99, all.p99)]
        .into_iter()
        .find(|(percent, _)| format!("p{percent}") == name)?;
    let (value, interval) = (value?, percentile_interval(cases.iter().map(Vec::as_slice), percent));
    let at_least = all.at_least.iter().any(|censored| censored == name);
    Some(Estimate { value, low: interval.low, high: interval.high, at_least, cases: cases.len() as u64 })
}

impl From<Rate> for Estimate {
    fn from(Rate { rate, low, high, cases, .. }: Rate) -> Self {
        Self { value: rate, low: Some(low), high: Some(high), at_least: false, cases }
    }
}

impl Estimate {
    fn against(self, criterion: &Criterion) -> Standing {
        let (least, most) = match criterion.on {
            Basis::Estimate => (self.value, if self.at_least { f64::INFINITY } else { self.value }),
            Basis::Bound => (self.low.unwrap_or(0.0), self.high.unwrap_or(f64::INFINITY)),
        };
        let (min, max) = (criterion.min.unwrap_or(0.0), criterion.max.unwrap_or(f64::INFINITY));
        if most < min || least > max {
            Standing::Fail
        } else if min <= least && most <= max {
            Standing::Pass
        } else {
            Standing::Inconclusive
        }
    }

    fn in_words(self, criterion: &Criterion) -> String {
        let (scale, unit) = unit_of(criterion);
        let limits: Vec<f64> =
            [criterion.min, criterion.max].into_iter().flatten().map(|limit| limit * scale).collect();
        let shown = |value: f64| apart_from(value * scale, 1, &limits);
        let [low, high] = [self.low, self.high].map(|end| end.map_or_else(|| "open".to_owned(), shown));
        let bound = if self.at_least { "at least " } else { "" };
        format!("{bound}{}{unit} ({low} to {high}) on {}", shown(self.value), count(self.cases, "case"))
    }
}
