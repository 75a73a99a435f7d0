//! The figures of one candidate in one mode.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::enforcement::{constrains, got_through};
use super::insights::{frequent_errors, unstable_cases};
use super::judged::{by_case, rate_by_case, tally};
use super::request::FirstAttempt;
use super::{FrequentError, GpuSummary, GroupKey, Judged, Request, Views};
use crate::probe::Constrains;
use crate::server::Outcome;
use crate::stats::{Percentiles, Rate, Tally, Timing, percentiles, rate};
use crate::suite::{Metric, Mode, Split, View};

#[derive(Debug, Clone, Serialize)]
pub struct Group {
    pub candidate: String,
    pub mode: Mode,
    pub split: Split,
    pub cold: bool,
    pub cases: usize,
    pub requests: usize,
    /// Whether the server held this group to a schema at all. Only a constrained group that we measured has it.
    pub constrains: Option<Constrains>,
    /// The schema keywords that first replies broke in constrained mode, with the number of requests.
    pub got_through: BTreeMap<String, usize>,
    #[serde(flatten)]
    pub views: Views<ViewSummary>,
    pub families: BTreeMap<String, Family>,
    /// How often each field is right, over all requests whose case judges it.
    pub fields: IndexMap<String, Views<Option<Rate>>>,
    /// In the view that decides, the most frequent first.
    pub errors: Vec<FrequentError>,
    /// The cases that pass in some repeats and fail in others.
    pub unstable_cases: Vec<String>,
    pub retries: RetryCost,
    pub speed: Speed,
    /// The most that the candidate held in the server's memory.
    pub memory_bytes: Option<u64>,
    pub gpu: Option<GpuSummary>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Family {
    pub cases: usize,
    pub requests: usize,
    #[serde(flatten)]
    pub views: Views<ViewSummary>,
}

/// A metric that does not apply is `None`.
#[derive(Debug, Clone, Serialize)]
pub struct ViewSummary {
    pub syntax: Option<Rate>,
    pub schema: Option<Rate>,
    pub rules: Option<Rate>,
    pub semantic: Option<Rate>,
    pub critical: Option<Rate>,
    pub silent_wrong: Option<Rate>,
    pub review: Option<Rate>,
    pub review_detail: Option<ReviewSummary>,
    pub outcomes: BTreeMap<Outcome, usize>,
    pub latency_ms: Option<Percentiles>,
}

/// Conditional rates, for a suite with a review flag.
#[derive(Debug, Clone, Serialize)]
pub struct ReviewSummary {
    /// Of the requests whose key asks for review, those that were accepted without it.
    pub missed_of_needed: Option<Rate>,
    pub missed_cases: Vec<String>,
    /// Of the answers that were accepted without review, those that are right.
    pub right_of_unflagged: Option<Rate>,
}

/// What the attempts after the first one cost, in total.
#[derive(Debug, Clone, Default, Serialize)]
pub struct RetryCost {
    pub requests: usize,
    pub attempts: usize,
    pub time_ms: f64,
    /// The time of all first attempts, to hold `time_ms` against.
    pub first_time_ms: f64,
    pub prompt_tokens: u64,
    pub output_tokens: u64,
}

/// Of first attempts. The tokens are totals, and `final` adds those in `retries`.
#[derive(Debug, Clone, Serialize)]
pub struct Speed {
    pub first_token_ms: Option<Percentiles>,
    pub first_answer_token_ms: Option<Percentiles>,
    /// On the server's clock.
    pub prefill_ms: Option<Percentiles>,
    pub prompt_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// How many replies had thinking.
    pub thought: usize,
}

impl Group {
    pub(super) fn new(judged: &Judged, key: GroupKey, requests: &[&Request]) -> Self {
        let mut families: BTreeMap<&str, Vec<&Request>> = BTreeMap::new();
        for case in by_case(requests) {
            if let Some(family) = &judged.suite.cases[case[0].case].family {
                families.entry(family).or_default().extend(case);
            }
        }
        let views = |requests: &[&Request]| Views::from_fn(|view| ViewSummary::new(judged, requests, view));
        let family = |requests: &[&Request]| Family {
            cases: by_case(requests).count(),
            requests: requests.len(),
            views: views(requests),
        };
        Self {
            candidate: judged.run.plan.candidates[key.candidate].clone(),
            mode: key.mode,
            split: key.split,
            cold: key.cold,
            cases: by_case(requests).count(),
            requests: requests.len(),
            constrains: constrains(judged, key.candidate, requests).filter(|_| key.mode == Mode::Constrained),
            got_through: got_through(requests),
            views: views(requests),
            families: families
                .into_iter()
                .map(|(name, requests)| (name.to_owned(), family(&requests)))
                .collect(),
            fields: field_rates(judged, requests),
            errors: frequent_errors(judged, requests),
            unstable_cases: unstable_cases(judged, requests),
            retries: RetryCost::new(requests),
            speed: Speed::new(requests),
            memory_bytes: judged.memory_bytes(&judged.run.plan.candidates[key.candidate]),
            gpu: GpuSummary::new(judged, key.mode, requests),
        }
    }
}

impl ViewSummary {
    fn new(judged: &Judged, requests: &[&Request], view: View) -> Self {
        let mut outcomes = BTreeMap::new();
        requests.iter().for_each(|request| *outcomes.entry(request.views[view].outcome).or_default() += 1);
        let rate = |metric| judged.metric_rate(requests, view, metric);
        Self {
            syntax: rate(Metric::Syntax),
            schema: rate(Metric::Schema),
            rules: rate(Metric::Rules),
            semantic: rate(Metric::Semantic),
            critical: rate(Metric::Critical),
            silent_wrong: rate(Metric::SilentWrong),
            review: rate(Metric::Review),
            review_detail: judged.judge.has_review_flag().then(|| ReviewSummary::new(judged, requests, view)),
            outcomes,
            latency_ms: spread(requests.iter().filter_map(|request| request.timing(view))),
        }
    }

    pub fn rate(&self, metric: Metric) -> Option<&Rate> {
        match metric {
            Metric::Syntax => &self.syntax,
            Metric::Schema => &self.schema,
            Metric::Rules => &self.rules,
            Metric::Semantic => &self.semantic,
            Metric::Critical => &self.critical,
            Metric::SilentWrong => &self.silent_wrong,
            Metric::Review => &self.review,
        }
        .as_ref()
    }
}

impl ReviewSummary {
    fn new(judged: &Judged, requests: &[&Request], view: View) -> Self {
        let missed = |request: &Request| {
            (judged.judge.needs_review(request.case) == Some(true)).then(|| request.views[view].is_accepted())
        };
        let right =
            |request: &Request| request.views[view].semantic.filter(|_| request.views[view].is_accepted());
        let missed_cases = by_case(requests).filter(|case| tally(case, missed).passed > 0);
        Self {
            missed_of_needed: rate_by_case(requests, missed),
            missed_cases: missed_cases.map(|case| judged.suite.cases[case[0].case].id.clone()).collect(),
            right_of_unflagged: rate_by_case(requests, right),
        }
    }
}

impl RetryCost {
    fn new(requests: &[&Request]) -> Self {
        let micros = |request: &Request, view| request.timing(view).map_or(0, |timing| timing.micros);
        let retried: Vec<&Request> =
            requests.iter().copied().filter(|request| request.attempts() > 1).collect();
        let sum = |extra: &dyn Fn(&Request) -> u64| retried.iter().map(|request| extra(request)).sum::<u64>();
        Self {
            requests: retried.len(),
            attempts: retried.iter().map(|request| request.attempts() - 1).sum(),
            time_ms: sum(&|request| micros(request, View::Final) - micros(request, View::First)) as f64
                / 1000.0,
            first_time_ms: requests.iter().map(|request| micros(request, View::First)).sum::<u64>() as f64
                / 1000.0,
            prompt_tokens: sum(&|request| {
                (request.total().prompt_tokens - request.first().prompt_tokens.unwrap_or(0)).into()
            }),
            output_tokens: sum(&|request| {
                (request.total().output_tokens - request.first().output_tokens.unwrap_or(0)).into()
            }),
        }
    }
}

impl Speed {
    fn new(requests: &[&Request]) -> Self {
        let each = |value: fn(&FirstAttempt) -> Option<u32>| {
            requests.iter().filter_map(move |request| value(&request.first())).map(u64::from)
        };
        let times = |value| spread(each(value).map(|micros| Timing { micros, censored: false }));
        let total = |value| each(value).reduce(|sum, tokens| sum + tokens);
        Self {
            first_token_ms: times(|first| first.first_token_us),
            first_answer_token_ms: times(|first| first.first_answer_us),
            prefill_ms: times(|first| first.prefill_us),
            prompt_tokens: total(|first| first.prompt_tokens),
            output_tokens: total(|first| first.output_tokens),
            thought: requests.iter().filter(|request| request.first().thought).count(),
        }
    }
}

fn spread(timings: impl Iterator<Item = Timing>) -> Option<Percentiles> {
    let timings: Vec<Timing> = timings.collect();
    (!timings.is_empty()).then(|| percentiles(&timings))
}

fn field_rates(judged: &Judged, requests: &[&Request]) -> IndexMap<String, Views<Option<Rate>>> {
    let fields = judged.judge.fields();
    let mut cases_of: Vec<Vec<&[&Request]>> = vec![Vec::new(); fields.len()];
    for case in by_case(requests) {
        judged.judge.fields_of(case[0].case).iter().for_each(|&field| cases_of[field].push(case));
    }
    let judged_fields = cases_of.iter().enumerate().filter(|(_, cases)| !cases.is_empty());
    judged_fields
        .map(|(field, cases)| {
            let of_case = |case, view: View| -> Tally {
                tally(case, |request| Some(request.views[view].has_right(field)))
            };
            (
                fields[field].path.clone(),
                Views::from_fn(|view| rate(cases.iter().map(|case| of_case(case, view)))),
            )
        })
        .collect()
}
