//! Turns answers that were made elsewhere into an ordinary run.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::Value;

use super::folder::ATTEMPTS;
use super::{Attempt, Plan, Protocol, RequestId, Run, Runs};
use crate::error::{Error, Result, suggest};
use crate::files::{explain_serde, pasted, read_lines};
use crate::server::{Outcome, Reply};
use crate::suite::{Case, Mode, Suite};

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

/// For each candidate and mode, how many lines each case of the suite has.
type Counts = IndexMap<(String, Mode), Vec<u32>>;

/// Each line is one request, and so is each selected case that a candidate has no line for.
pub fn import_answers(runs: &Runs, suite: Suite, path: &Path) -> Result<Run> {
    let lines = read_lines(path)?;
    let protocol = Protocol { attempts: 1, warmup: 0, seed: 0, ..Protocol::standard() };
    runs.create(Plan::new(suite, protocol, Vec::new(), Vec::new()), |plan, folder| {
        let mut attempts = AttemptWriter::create(folder.join(ATTEMPTS))?;
        let positions: HashMap<&str, usize> =
            plan.suite.cases.iter().map(|case| &*case.id).zip(0..).collect();
        let mut counts = Counts::new();
        for line in lines {
            let (number, text) = line?;
            if text.trim().is_empty() {
                continue;
            }
            let (series, case, output) = parse(&text, &positions)
                .map_err(|error| pasted(error, &text).at(format!("{}:{number}", path.display())))?;
            let count =
                &mut counts.entry(series.clone()).or_insert_with(|| vec![0; plan.suite.cases.len()])[case];
            *count += 1;
            attempts.write(series, &plan.suite.cases[case], *count, Outcome::of_text(&output), output)?;
        }
        if counts.is_empty() {
            return Err(Error::input(format!("{} holds no answers", path.display())).help(LINE_SHAPE));
        }
        describe(plan, &counts)?;
        for (series, counts) in &counts {
            for case in plan.case_indices().into_iter().filter(|&case| counts[case] == 0) {
                attempts.write(
                    series.clone(),
                    &plan.suite.cases[case],
                    1,
                    Outcome::Missing,
                    String::new(),
                )?;
            }
        }
        plan.requests = attempts.finish()?;
        Ok(())
    })
}

/// Makes the plan say what the answers cover. A split that has answers is scored, even `dev`.
fn describe(plan: &mut Plan, counts: &Counts) -> Result<()> {
    let protocol = &mut plan.protocol;
    let answered = |(position, _): &(usize, &Case)| counts.values().any(|counts| counts[*position] > 0);
    for (_, case) in plan.suite.cases.iter().enumerate().filter(answered) {
        if !protocol.selection.splits.contains(&case.split) {
            protocol.selection.splits.push(case.split);
        }
    }
    protocol.modes.retain(|mode| counts.keys().any(|(_, used)| used == mode));
    protocol.repeats = counts.values().flatten().copied().max().unwrap_or(1);
    plan.cases = protocol.selection.apply(&plan.suite)?;
    let candidates: IndexSet<&String> = counts.keys().map(|(candidate, _)| candidate).collect();
    plan.candidates = candidates.into_iter().cloned().collect();
    Ok(())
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

struct AttemptWriter {
    path: PathBuf,
    file: BufWriter<File>,
    written: u64,
}

impl AttemptWriter {
    fn create(path: PathBuf) -> Result<Self> {
        let file = File::create(&path).map_err(|cause| Error::cannot_write(&path, &cause))?;
        Ok(Self { path, file: BufWriter::with_capacity(1 << 18, file), written: 0 })
    }

    fn write(
        &mut self,
        (candidate, mode): (String, Mode),
        case: &Case,
        repeat: u32,
        outcome: Outcome,
        output: String,
    ) -> Result<()> {
        let request = RequestId { case: case.id.clone(), candidate, mode, repeat, cold: false };
        let reply = Reply { outcome, output, ..Reply::default() };
        let attempt = Attempt {
            request,
            attempt: 1,
            visit: None,
            seed: None,
            started: None,
            reply,
            validation_us: 0,
            retry: None,
        };
        self.written += 1;
        let line = serde_json::to_writer(&mut self.file, &attempt).map_err(io::Error::from);
        line.and_then(|()| self.file.write_all(b"\n"))
            .map_err(|cause| Error::cannot_write(&self.path, &cause))
    }

    /// How many attempts there are.
    fn finish(mut self) -> Result<u64> {
        let synced = self.file.flush().and_then(|()| self.file.get_ref().sync_data());
        synced.map(|()| self.written).map_err(|cause| Error::cannot_write(&self.path, &cause))
    }
}
