//! A run with every request judged in every view. Raw text stays on disk.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroI64;

use super::judgement::SharedCauses;
use super::{Judgement, Views};
use crate::error::{Error, Result};
use crate::judge::{Judge, repair};
use crate::record::{Attempt, Event, Logged, Run};
use crate::server::Outcome;
use crate::spelled_enum;
use crate::stats::{Rate, Tally, Timing, rate};
use crate::suite::{Metric, Mode, Split, Suite, View};

spelled_enum! {
    /// Whether every planned request was made.
    Status {
        Complete = "complete",
        Incomplete = "incomplete",
        /// It ended once its comparison was settled, and so is partial.
        StoppedEarly = "stopped_early",
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    /// Its position in the suite that judges.
    pub case: usize,
    /// Its position in the plan's candidates.
    pub candidate: usize,
    pub mode: Mode,
    pub repeat: u32,
    pub cold: bool,
    pub visit: Option<u32>,
    /// Its last attempt has been made.
    pub finished: bool,
    /// Where its attempts stand in `attempts.jsonl`.
    pub offsets: Vec<u64>,
    pub views: Views<Judgement>,
    pub(super) first: FirstAttempt,
    /// Wall time and validation, over all attempts.
    total_us: Option<u64>,
    pub(super) total_output_tokens: u32,
    pub(super) total_prompt_tokens: u32,
    any_timed_out: bool,
}

/// The first attempt's measurements.
#[derive(Debug, Clone, Copy)]
pub(super) struct FirstAttempt {
    /// Since the epoch.
    pub started_ms: Option<NonZeroI64>,
    pub wall_us: Option<u64>,
    pub first_token_us: Option<u32>,
    pub first_answer_us: Option<u32>,
    pub prefill_us: Option<u32>,
    pub load_us: Option<u32>,
    pub prompt_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub thought: bool,
}

impl Request {
    /// Absent for answers that were made elsewhere.
    pub fn timing(&self, view: View) -> Option<Timing> {
        Some(match view {
            View::Final => Timing { micros: self.total_us?, censored: self.any_timed_out },
            _ => {
                Timing { micros: self.first.wall_us?, censored: self.views.first.outcome == Outcome::Timeout }
            }
        })
    }

    /// Whether its time is that of a whole answer, or of running into a limit. A quick failure's is not.
    pub(super) fn took_its_time(&self, view: View) -> bool {
        let reply = &self.views[view.max(View::Repaired)];
        reply.schema == Some(true) || matches!(reply.outcome, Outcome::Timeout | Outcome::OutputLimit)
    }

    fn add(&mut self, offset: u64, attempt: &Attempt) {
        let reply = &attempt.reply;
        self.offsets.push(offset);
        self.finished = attempt.retry.is_none();
        self.total_us =
            self.total_us.zip(reply.wall_us).map(|(total, wall)| total + wall + attempt.validation_us);
        self.total_prompt_tokens = self.total_prompt_tokens.saturating_add(reply.prompt_tokens.unwrap_or(0));
        self.total_output_tokens = self.total_output_tokens.saturating_add(reply.output_tokens.unwrap_or(0));
        self.any_timed_out |= reply.outcome == Outcome::Timeout;
    }
}

/// What is never mixed in one figure. The order of the fields is the order of a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupKey {
    pub cold: bool,
    pub split: Split,
    pub mode: Mode,
    pub candidate: usize,
}

pub struct Judged<'a> {
    pub run: &'a Run,
    /// The run's own suite, or another that judges the same questions.
    pub suite: &'a Suite,
    pub judge: Judge<'a>,
    pub events: Vec<Logged>,
    /// In the order in which their first attempts ended. Cases that `suite` lacks are left out.
    pub requests: Vec<Request>,
    /// How many requests have had their last attempt.
    pub finished: u64,
}

impl<'a> Judged<'a> {
    pub fn new(run: &'a Run, suite: &'a Suite) -> Result<Self> {
        Self::of_cases(run, suite, |_| true)
    }

    /// Judges only the cases that are wanted.
    pub fn of_cases(run: &'a Run, suite: &'a Suite, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (judge, events) = (Judge::new(suite)?, run.events()?);
        let cases: HashMap<&str, usize> =
            suite.cases.iter().map(|case| &*case.id).zip(0..).filter(|(id, _)| wanted(id)).collect();
        let candidates: HashMap<&str, usize> =
            run.plan.candidates.iter().map(String::as_str).zip(0..).collect();
        let (mut requests, mut finished) = (Vec::<Request>::new(), 0);
        let (mut retried, mut shared) = (HashMap::new(), SharedCauses::default());
        run.for_each_attempt(&events, |offset, attempt| {
            finished += u64::from(attempt.retry.is_none());
            let Some(&case) = cases.get(attempt.request.case.as_str()) else { return Ok(()) };
            let stray = || {
                Error::input("the attempt belongs to no request of this run")
                    .help("restore the file from a backup")
            };
            let mut judge_text = |text: &str| Judgement::of(&judge, case, &attempt.reply, text, &mut shared);
            let (raw, repaired) = (attempt.reply.output.as_str(), repair(&attempt.reply.output));
            let index = if attempt.attempt == 1 {
                let first = judge_text(raw);
                let repaired = if repaired == raw { first.clone() } else { judge_text(repaired) };
                let views = Views { first, r#final: repaired.clone(), repaired };
                let candidate = *candidates.get(attempt.request.candidate.as_str()).ok_or_else(stray)?;
                requests.push(begin(&attempt, case, candidate, views));
                requests.len() - 1
            } else {
                let index: usize = retried.remove(&attempt.request).ok_or_else(stray)?;
                requests[index].views.r#final = judge_text(repaired);
                index
            };
            requests[index].add(offset, &attempt);
            if attempt.retry.is_some() {
                retried.insert(attempt.request, index);
            }
            Ok(())
        })?;
        Ok(Self { run, suite, judge, events, requests, finished })
    }

    pub fn status(&self) -> Status {
        if self.finished >= self.run.plan.requests {
            Status::Complete
        } else if self.events.iter().any(|logged| logged.event == Event::StoppedEarly) {
            Status::StoppedEarly
        } else {
            Status::Incomplete
        }
    }

    /// The requests of each candidate in each mode, without cold starts, and with those of one case together.
    pub fn series(&self) -> BTreeMap<(usize, Mode), Vec<&Request>> {
        let plan = &self.run.plan;
        let mut series: BTreeMap<_, Vec<&Request>> = BTreeMap::new();
        // Answers made elsewhere need not cover every mode.
        if plan.manifest.is_some() {
            for &mode in &plan.protocol.modes {
                series.extend((0..plan.candidates.len()).map(|candidate| ((candidate, mode), Vec::new())));
            }
        }
        for request in self.requests.iter().filter(|request| !request.cold) {
            series.entry((request.candidate, request.mode)).or_default().push(request);
        }
        series.values_mut().for_each(|requests| requests.sort_by_key(|request| request.case));
        series
    }

    /// Each group's requests, with those of one case together.
    pub fn groups(&self) -> BTreeMap<GroupKey, Vec<&Request>> {
        let mut groups: BTreeMap<GroupKey, Vec<&Request>> = BTreeMap::new();
        for request in &self.requests {
            let Request { cold, mode, candidate, case, .. } = *request;
            groups
                .entry(GroupKey { cold, split: self.suite.cases[case].split, mode, candidate })
                .or_default()
                .push(request);
        }
        groups.values_mut().for_each(|requests| requests.sort_by_key(|request| request.case));
        groups
    }

    /// The most that a candidate held in the server's memory.
    pub fn memory_bytes(&self, candidate: &str) -> Option<u64> {
        let mut visitor = "";
        let held = self.events.iter().filter_map(|logged| match &logged.event {
            Event::VisitStarted(start) => {
                visitor = &start.candidate;
                None
            }
            Event::Loaded { resident, .. } if visitor == candidate => Some(resident.as_ref()?.memory_bytes),
            _ => None,
        });
        held.max().filter(|&bytes| bytes > 0)
    }

    /// Whether a case's requests are in a metric's denominator.
    pub fn applies(&self, metric: Metric, case: usize) -> bool {
        let has_key = || self.suite.cases[case].has_key();
        match metric {
            Metric::Syntax | Metric::Schema | Metric::Rules => true,
            Metric::Review => self.judge.has_review_flag(),
            Metric::Semantic | Metric::SilentWrong => has_key(),
            Metric::Critical => has_key() && self.judge.has_critical(),
        }
    }

    /// Whether a request is right or, where its case has no key, at least passes schema and rules.
    pub fn succeeds(&self, request: &Request, view: View) -> bool {
        let metric =
            if self.applies(Metric::Semantic, request.case) { Metric::Semantic } else { Metric::Rules };
        request.views[view].counts(metric)
    }

    /// A metric's rate over requests in which those of one case stand together.
    pub fn metric_rate(&self, requests: &[&Request], view: View, metric: Metric) -> Option<Rate> {
        rate_by_case(requests, |request| {
            self.applies(metric, request.case).then(|| request.views[view].counts(metric))
        })
    }
}

pub(super) fn by_case<'r, 'a>(requests: &'r [&'a Request]) -> impl Iterator<Item = &'r [&'a Request]> {
    requests.chunk_by(|a, b| a.case == b.case)
}

/// The rate of `counts`, over the requests for which it gives an answer.
pub(super) fn rate_by_case(requests: &[&Request], counts: impl Fn(&Request) -> Option<bool>) -> Option<Rate> {
    rate(by_case(requests).map(|case| tally(case, &counts)))
}

pub(super) fn tally(case: &[&Request], counts: impl Fn(&Request) -> Option<bool>) -> Tally {
    let mut tally = Tally::default();
    case.iter().filter_map(|request| counts(request)).for_each(|passed| tally.record(passed));
    tally
}

fn begin(attempt: &Attempt, case: usize, candidate: usize, views: Views<Judgement>) -> Request {
    let (id, reply) = (&attempt.request, &attempt.reply);
    let (server, short) =
        (reply.server.unwrap_or_default(), |micros: Option<u64>| u32::try_from(micros?).ok());
    Request {
        case,
        candidate,
        mode: id.mode,
        repeat: id.repeat,
        cold: id.cold,
        visit: attempt.visit,
        finished: false,
        offsets: Vec::with_capacity(1),
        views,
        first: FirstAttempt {
            started_ms: attempt.started.and_then(|started| NonZeroI64::new(started.timestamp_millis())),
            wall_us: reply.wall_us,
            first_token_us: short(reply.first_token_us),
            first_answer_us: short(reply.first_answer_us),
            prefill_us: short(server.prefill_us),
            load_us: short(server.load_us),
            prompt_tokens: reply.prompt_tokens,
            output_tokens: reply.output_tokens,
            thought: !reply.thinking.trim().is_empty(),
        },
        total_us: Some(0),
        total_output_tokens: 0,
        total_prompt_tokens: 0,
        any_timed_out: false,
    }
}
