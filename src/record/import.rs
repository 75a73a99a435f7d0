//! Turns answers that were made elsewhere into an ordinary run.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value;

use super::folder::ATTEMPTS;
use super::{Attempt, Plan, Protocol, RequestId, Run, Runs, Selection};
use crate::error::{Error, Result, suggest};
use crate::files::{explain_serde, read_text};
use crate::server::{Outcome, Reply};
use crate::suite::{Mode, Suite};

const DEFAULT_CANDIDATE: &str = "answers";
const LINE_SHAPE: &str = r#"write one object on each line: {"case": "ID", "output": "RAW TEXT"}"#;

/// Unknown keys are refused: a misspelt `candidate` would silently pool two models.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    case: Value,
    output: Value,
    candidate: Option<String>,
    mode: Option<Mode>,
}

struct Answer {
    series: usize,
    case: usize,
    repeat: u32,
    output: String,
}

/// Each line is one request, and so is each selected case that a candidate has no line for.
pub fn import_answers(runs: &Runs, suite: Suite, path: &Path) -> Result<Run> {
    let positions: HashMap<&str, usize> = suite.cases.iter().map(|case| &*case.id).zip(0..).collect();
    // For each candidate and mode, how many lines each case has.
    let mut series: IndexMap<(String, Mode), Vec<u32>> = IndexMap::new();
    let mut answers = Vec::new();
    for (text, number) in read_text(path)?.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
        let (name, case, output) =
            parse(text, &positions).map_err(|error| error.at(format!("{}:{number}", path.display())))?;
        let entry = series.entry(name);
        let index = entry.index();
        let count = &mut entry.or_insert_with(|| vec![0; suite.cases.len()])[case];
        *count += 1;
        answers.push(Answer { series: index, case, repeat: *count, output });
    }
    if answers.is_empty() {
        return Err(Error::input(format!("{} holds no answers", path.display())).help(LINE_SHAPE));
    }

    // A split that has answers is scored, even where a run would leave it out.
    let mut selection = Selection::default();
    for answer in &answers {
        let split = suite.cases[answer.case].split;
        if !selection.splits.contains(&split) {
            selection.splits.push(split);
        }
    }
    let cases = selection.apply(&suite)?;
    let selected: Vec<usize> = cases.iter().map(|id| positions[id.as_str()]).collect();
    let missing: Vec<(usize, usize)> = (series.values().enumerate())
        .flat_map(|(index, counts)| {
            selected.iter().filter(|&&case| counts[case] == 0).map(move |&case| (index, case))
        })
        .collect();

    let ids: Vec<String> = suite.cases.iter().map(|case| case.id.clone()).collect();
    let candidates: IndexSet<String> = series.keys().map(|(candidate, _)| candidate.clone()).collect();
    let protocol = Protocol {
        modes: Mode::ALL.iter().copied().filter(|mode| series.keys().any(|(_, used)| used == mode)).collect(),
        repeats: answers.iter().map(|answer| answer.repeat).max().unwrap_or(1),
        attempts: 1,
        warmup: 0,
        seed: 0,
        selection,
        ..Protocol::standard()
    };
    let mut plan = Plan::new(suite, protocol, candidates.into_iter().collect(), cases);
    plan.requests = (answers.len() + missing.len()) as u64;

    let attempt = |index: usize, case: usize, repeat: u32, reply: Reply| {
        let ((candidate, mode), _) = series.get_index(index).expect("the series was entered");
        let request = RequestId {
            case: ids[case].clone(),
            candidate: candidate.clone(),
            mode: *mode,
            repeat,
            cold: false,
        };
        Attempt {
            request,
            attempt: 1,
            visit: None,
            seed: None,
            started: None,
            reply,
            validation_us: 0,
            retry: None,
        }
    };
    let given = answers.into_iter().map(|Answer { series, case, repeat, output }| {
        attempt(
            series,
            case,
            repeat,
            Reply { outcome: Outcome::of_text(&output), output, ..Reply::default() },
        )
    });
    let absent = (missing.into_iter()).map(|(series, case)| {
        attempt(series, case, 1, Reply { outcome: Outcome::Missing, ..Reply::default() })
    });
    runs.create(plan, |folder| {
        let path = folder.join(ATTEMPTS);
        write_all(&path, given.chain(absent)).map_err(|cause| Error::cannot_write(&path, &cause))
    })
}

fn parse(text: &str, positions: &HashMap<&str, usize>) -> Result<((String, Mode), usize, String)> {
    let line: Line = serde_json::from_str(text).map_err(|cause| {
        let message = cause.to_string().replace(" at line 1 column ", " at column ");
        if cause.is_data() { explain_serde(&message) } else { Error::input(message).help(LINE_SHAPE) }
    })?;
    let id = line.case.as_str().map_or_else(|| line.case.to_string(), str::to_owned);
    let Some(&case) = positions.get(id.as_str()) else {
        let mut known: Vec<&str> = positions.keys().copied().collect();
        known.sort_unstable();
        return Err(Error::input(format!("the suite has no case `{id}`")).help(suggest(&id, known)));
    };
    let Value::String(output) = line.output else {
        return Err(Error::input("`output` is not a string").help(
            "give the model's raw text as a JSON string: once it is parsed, its syntax cannot be judged",
        ));
    };
    let candidate = line.candidate.unwrap_or_else(|| DEFAULT_CANDIDATE.to_owned());
    Ok(((candidate, line.mode.unwrap_or(Mode::Free)), case, output))
}

fn write_all(path: &Path, attempts: impl Iterator<Item = Attempt>) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 18, File::create(path)?);
    for attempt in attempts {
        serde_json::to_writer(&mut file, &attempt)?;
        file.write_all(b"\n")?;
    }
    file.into_inner()?.sync_data()
}
