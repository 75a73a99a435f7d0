//! One row for each request, with its raw text read back from the run.

use serde::Serialize;

use super::{GroupKey, Judged, Judgement, Request, Views};
use crate::error::Result;
use crate::judge::repair;
use crate::probe::Constrains;
use crate::record::AttemptReader;
use crate::suite::{Metric, Mode, Split, View};

#[derive(Debug, Serialize)]
pub struct Row<'a> {
    pub case: &'a str,
    pub candidate: &'a str,
    pub mode: Mode,
    pub repeat: u32,
    pub attempts: usize,
    pub cold: bool,
    pub split: Split,
    pub family: Option<&'a str>,
    /// Whether the server held the request's group to a schema.
    pub constrains: Option<Constrains>,
    #[serde(flatten)]
    pub views: Views<RowView<'a>>,
}

#[derive(Debug, Serialize)]
pub struct RowView<'a> {
    pub output: String,
    #[serde(flatten)]
    pub judgement: &'a Judgement,
    pub silent_wrong: Option<bool>,
    pub latency_ms: Option<f64>,
    /// Of all attempts, in the final view.
    pub output_tokens: Option<u32>,
}

/// In the order of the run.
pub fn rows<'a>(judged: &'a Judged) -> impl Iterator<Item = Result<Row<'a>>> {
    let mut reader = judged.run.attempt_reader();
    let enforcement = judged.enforcement();
    judged.requests.iter().map(move |request| {
        let Request { cold, mode, candidate, case, .. } = *request;
        let group = GroupKey { cold, split: judged.suite.cases[case].split, mode, candidate };
        Ok(Row { constrains: enforcement.get(&group).copied(), ..row(judged, request, &mut reader)? })
    })
}

fn row<'a>(judged: &'a Judged, request: &'a Request, reader: &mut AttemptReader) -> Result<Row<'a>> {
    let mut outputs = request.offsets().map(|offset| Ok(reader.read(offset)?.reply.output));
    let first: String = outputs.next().expect("a request has an attempt")?;
    let last = outputs.last().transpose()?;
    let case = &judged.suite.cases[request.case];
    let view = |view: View| {
        let judgement = &request.views[view];
        let (output, output_tokens) = match view {
            View::First => (first.as_str(), request.first().output_tokens),
            View::Repaired => (repair(&first), request.first().output_tokens),
            View::Final => (
                repair(last.as_ref().unwrap_or(&first)),
                Some(request.total().output_tokens).filter(|&tokens| tokens > 0),
            ),
        };
        RowView {
            output: output.to_owned(),
            judgement,
            silent_wrong: judgement.semantic.map(|_| judgement.counts(Metric::SilentWrong)),
            latency_ms: request.timing(view).map(|timing| timing.micros as f64 / 1000.0),
            output_tokens,
        }
    };
    Ok(Row {
        case: &case.id,
        candidate: &judged.run.plan.candidates[request.candidate],
        mode: request.mode,
        repeat: request.repeat,
        attempts: request.attempts(),
        cold: request.cold,
        split: case.split,
        family: case.family.as_deref(),
        constrains: None,
        views: Views::from_fn(view),
    })
}
