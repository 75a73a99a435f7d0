//! The data behind the case explorer. `page/data.js` describes the same shapes.
//!
//! Whatever repeats is stored once and named by its position, which keeps a large page small.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;

use crate::analysis::{Judged, Judgement, Request};
use crate::error::Result;
use crate::judge::{Explanation, repair};
use crate::probe::Constrains;
use crate::record::AttemptReader;
use crate::report::document::Tone;
use crate::report::figures::{error_label, grouped, metric_label, verdict};
use crate::report::text::visible_lines;
use crate::server::{Outcome, Reply};
use crate::suite::{Metric, Mode, Split, View};

const MOST_REQUESTS: usize = 50_000;
/// Of inputs, keys and replies together.
const MOST_BYTES: usize = 40 << 20;
const LONGEST_TEXT: usize = 100_000;
const MOST_DIFFERENCES: usize = 200;

pub struct Explorer {
    pub(super) json: String,
    /// Says what was kept, where not every request was.
    pub(super) sample: Option<String>,
}

/// A run whose requests are shown.
pub struct Source<'a> {
    judged: &'a Judged<'a>,
    names: Vec<String>,
}

impl<'a> Source<'a> {
    /// `name` gives what the page calls each of the plan's candidates.
    pub fn of(judged: &'a Judged<'a>, name: fn(&str) -> String) -> Self {
        Self { judged, names: judged.run.plan.candidates.iter().map(|candidate| name(candidate)).collect() }
    }

    fn unconstrained(&self) -> impl Iterator<Item = &str> {
        let failed = self.judged.enforcement().into_iter().filter(|(_, found)| *found == Constrains::No);
        failed.map(|(group, _)| self.names[group.candidate].as_str())
    }
}

/// One choice of the filter "flipped".
#[derive(Serialize)]
pub struct Flips<'a> {
    pub id: String,
    pub label: String,
    /// Candidates by the page's names, their mode, and the ids of the cases that flipped for them.
    pub members: Vec<(Vec<String>, Mode, Vec<&'a str>)>,
}

#[derive(Serialize)]
struct Data<'a> {
    view: View,
    metrics: Vec<(Metric, &'static str)>,
    candidates: IndexSet<&'a str>,
    /// The candidates that the server did not hold to a schema in constrained mode.
    unconstrained: IndexSet<&'a str>,
    fields: IndexSet<&'a str>,
    field_sets: IndexSet<Vec<usize>>,
    cases: Vec<CaseData<'a>>,
    results: Vec<ResultData>,
    replies: Vec<ReplyData>,
    requests: Vec<RequestData>,
    flips: Vec<Flips<'a>>,
}

#[derive(Serialize)]
struct CaseData<'a> {
    id: &'a str,
    position: usize,
    family: Option<&'a str>,
    split: Split,
    input: String,
    key: Option<String>,
    why: Option<String>,
    fields: usize,
}

#[derive(Serialize)]
struct ResultData {
    outcome: Outcome,
    /// The first stage that it failed.
    stage: Option<&'static str>,
    /// The metrics that count it.
    counts: Vec<Metric>,
    /// Absent where it was never compared with a key.
    faulty_fields: Option<Vec<usize>>,
    errors: Vec<String>,
    tone: Tone,
    words: String,
}

#[derive(Serialize)]
struct ReplyData {
    text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    thinking: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
    /// Path, kind, the key's value and the reply's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    differences: Vec<[Option<String>; 4]>,
}

/// Case, candidate, mode, whether it is a cold start, repeat, the first reply's raw result, and the attempts.
type RequestData = (usize, usize, Mode, bool, u32, usize, Vec<AttemptData>);
/// The reply, its result after repair, and its milliseconds.
type AttemptData = (usize, usize, Option<u64>);

impl Explorer {
    /// Where sources share a case, the first one's input and key are shown.
    pub fn new<'a>(sources: &'a [Source<'a>], view: View, flips: Vec<Flips<'a>>) -> Result<Self> {
        let mut data = Data {
            view,
            metrics: Metric::ALL.iter().map(|&metric| (metric, metric_label(metric))).collect(),
            candidates: sources.iter().flat_map(|source| &source.names).map(String::as_str).collect(),
            unconstrained: sources.iter().flat_map(Source::unconstrained).collect(),
            fields: IndexSet::new(),
            field_sets: IndexSet::new(),
            cases: Vec::new(),
            results: Vec::new(),
            replies: Vec::new(),
            requests: Vec::new(),
            flips,
        };
        let (mut cases, mut kept_failures, mut failures, mut all) = (HashMap::new(), 0, 0, 0);
        for (index, source) in sources.iter().enumerate() {
            let judged = source.judged;
            let room = (MOST_REQUESTS - data.requests.len()) / (sources.len() - index);
            let mut gatherer = Gatherer::new(&mut data, &mut cases, source);
            for request in judged.failures_first(view, room) {
                if gatherer.bytes > MOST_BYTES / sources.len() {
                    break;
                }
                gatherer.add(request)?;
                kept_failures += usize::from(!judged.succeeds(request, view));
            }
            failures += judged.requests.iter().filter(|request| !judged.succeeds(request, view)).count();
            all += judged.requests.len();
        }
        let sample = (data.requests.len() < all).then(|| {
            let [kept, all, kept_failures, failures] =
                [data.requests.len(), all, kept_failures, failures].map(grouped);
            format!(
                "The figures count all {all} requests. To stay quick, the explorer holds a sample of {kept}, \
                 failures first: {kept_failures} of the {failures} that failed."
            )
        });
        data.flips.retain(|flips| flips.members.iter().any(|(_, _, ids)| !ids.is_empty()));
        for (_, _, ids) in data.flips.iter_mut().flat_map(|flips| &mut flips.members) {
            ids.retain(|id| cases.contains_key(id));
        }
        Ok(Self { json: serde_json::to_string(&data).expect("the cases serialise to JSON"), sample })
    }
}

/// Adds one source's requests to the data.
struct Gatherer<'g, 'a> {
    data: &'g mut Data<'a>,
    cases: &'g mut HashMap<&'a str, usize>,
    source: &'a Source<'a>,
    reader: AttemptReader,
    results: HashMap<Judgement, usize>,
    replies: HashMap<(usize, Outcome, String, String, Option<String>), usize>,
    bytes: usize,
}

impl<'g, 'a> Gatherer<'g, 'a> {
    fn new(data: &'g mut Data<'a>, cases: &'g mut HashMap<&'a str, usize>, source: &'a Source<'a>) -> Self {
        let reader = source.judged.run.attempt_reader();
        Self { data, cases, source, reader, results: HashMap::new(), replies: HashMap::new(), bytes: 0 }
    }

    fn add(&mut self, request: &Request) -> Result<()> {
        let mut attempts = Vec::with_capacity(request.attempts());
        for (index, offset) in request.offsets().enumerate() {
            let reply = self.reader.read(offset)?.reply;
            let judgement = match index {
                0 => request.views.repaired.clone(),
                _ if index + 1 == request.attempts() => request.views.r#final.clone(),
                _ => self.source.judged.judge_repaired(request.case, &reply),
            };
            let millis = reply.wall_us.map(|micros| micros.div_ceil(1000));
            attempts.push((
                self.reply(request.case, reply, &judgement),
                self.result(request.case, &judgement),
                millis,
            ));
        }
        let (case, raw) = (self.case(request.case), self.result(request.case, &request.views.first));
        let candidate = self.data.candidates.insert_full(&self.source.names[request.candidate]).0;
        self.data.requests.push((case, candidate, request.mode, request.cold, request.repeat, raw, attempts));
        Ok(())
    }

    fn text(&mut self, text: &str) -> String {
        let shown = visible_lines(text, LONGEST_TEXT).into_owned();
        self.bytes += shown.len();
        shown
    }

    fn field(&mut self, field: usize) -> usize {
        self.data.fields.insert_full(&self.source.judged.judge.fields()[field].path).0
    }

    fn case(&mut self, position: usize) -> usize {
        let Judged { suite, judge, .. } = self.source.judged;
        let case = &suite.cases[position];
        if let Some(&known) = self.cases.get(case.id.as_str()) {
            return known;
        }
        let fields = judge.fields_of(position).iter().map(|&field| self.field(field)).collect();
        let shown = CaseData {
            id: &case.id,
            position,
            family: case.family.as_deref(),
            split: case.split,
            input: self.text(&case.input),
            key: case.acceptable().map(|key| self.text(&format!("{key:#}"))),
            why: case.why.as_deref().map(|why| self.text(why)),
            fields: self.data.field_sets.insert_full(fields).0,
        };
        self.cases.insert(&case.id, self.data.cases.len());
        push(&mut self.data.cases, shown)
    }

    fn result(&mut self, case: usize, judgement: &Judgement) -> usize {
        if let Some(&known) = self.results.get(judgement) {
            return known;
        }
        let (tone, words) = verdict(judgement);
        // The page keeps its alarm for the failures that nobody would notice.
        let tone =
            if tone == Tone::Bad && !judgement.counts(Metric::SilentWrong) { Tone::Quiet } else { tone };
        let shown = ResultData {
            outcome: judgement.outcome,
            stage: failed_stage(judgement),
            counts: Metric::ALL.iter().copied().filter(|&metric| judgement.counts(metric)).collect(),
            faulty_fields: judgement
                .semantic
                .map(|_| judgement.faulty_fields().map(|field| self.field(field)).collect()),
            errors: self.source.judged.errors_of(case, judgement).iter().map(error_label).collect(),
            tone,
            words,
        };
        self.results.insert(judgement.clone(), self.data.results.len());
        push(&mut self.data.results, shown)
    }

    fn reply(&mut self, case: usize, reply: Reply, repaired: &Judgement) -> usize {
        let said = (case, reply.outcome, reply.output, reply.thinking, reply.error);
        if let Some(&known) = self.replies.get(&said) {
            return known;
        }
        let (_, outcome, output, thinking, error) = &said;
        let Explanation { problems, differences, .. } =
            if outcome.is_judged() && failed_stage(repaired).is_some() {
                self.source.judged.judge.explain(case, repair(output))
            } else {
                Explanation::default()
            };
        let more = differences.len().checked_sub(MOST_DIFFERENCES).filter(|&more| more > 0);
        let more =
            more.map(|more| format!("{more} more differences are left out: `jsonassay show` lists them all"));
        let shown = ReplyData {
            text: self.text(output),
            thinking: self.text(thinking),
            problems: error.iter().chain(&problems).chain(&more).map(|problem| self.text(problem)).collect(),
            differences: (differences.into_iter().take(MOST_DIFFERENCES))
                .map(|difference| {
                    let [expected, actual] = [difference.expected, difference.actual]
                        .map(|value| value.as_ref().map(Value::to_string));
                    [Some(difference.path), Some(difference.kind.to_string()), expected, actual]
                        .map(|text| text.map(|text| self.text(&text)))
                })
                .collect(),
        };
        // Its key holds the whole text, however little of it is shown.
        self.bytes += (output.len() + thinking.len()).saturating_sub(LONGEST_TEXT);
        self.replies.insert(said, self.data.replies.len());
        push(&mut self.data.replies, shown)
    }
}

fn failed_stage(judgement: &Judgement) -> Option<&'static str> {
    let stages = [
        ("reply", judgement.syntax.is_none()),
        ("syntax", !judgement.counts(Metric::Syntax)),
        ("schema", !judgement.counts(Metric::Schema)),
        ("rules", !judgement.counts(Metric::Rules)),
        ("semantic", judgement.semantic == Some(false)),
    ];
    stages.into_iter().find(|(_, failed)| *failed).map(|(stage, _)| stage)
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
