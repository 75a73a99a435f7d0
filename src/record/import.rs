//! Turns answers that were made elsewhere into an ordinary run.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::folder::ATTEMPTS;
use super::{Attempt, Plan, Protocol, RequestId, Run, Runs};
use crate::error::{Error, Result, closest, suggest};
use crate::files::{pasted, read_lines};
use crate::json;
use crate::server::{Outcome, Reply};
use crate::suite::{Case, Mode, Suite};

const DEFAULT_CANDIDATE: &str = "answers";
const LINE_SHAPE: &str = r#"write one object on each line: {"case": "ID", "output": "RAW TEXT"}"#;
const KEYS: [&str; 4] = ["case", "output", "candidate", "mode"];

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
    let malformed = |why: String| Error::input(why).help(LINE_SHAPE);
    let line = json::parse(text)
        .map_err(|cause| malformed(format!("{} at column {}", cause.message, cause.column)))?;
    let Value::Object(mut line) = line else { return Err(malformed("the line is not an object".to_owned())) };
    refuse_near_misses(&line)?;
    let mut take = |key: &str| line.swap_remove(key).filter(|value| !value.is_null());
    let as_text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };

    let id = take("case").map(as_text).ok_or_else(|| malformed("the line has no `case`".to_owned()))?;
    let Some(&case) = positions.get(id.as_str()) else {
        let mut known: Vec<&str> = positions.keys().copied().collect();
        known.sort_unstable();
        return Err(Error::input(format!("the suite has no case `{id}`")).help(suggest(&id, known)));
    };
    let Some(Value::String(output)) = take("output") else {
        return Err(Error::input("`output` is missing or is not a string").help(
            "give the model's raw text as a JSON string, since parsed JSON has no syntax to judge, and \"\" where there was none",
        ));
    };
    let mode = take("mode").map(as_text).map_or(Ok(Mode::Free), |word| {
        word.parse().map_err(|remedy: String| Error::input(format!("there is no mode `{word}`")).help(remedy))
    })?;
    Ok(((take("candidate").map_or_else(|| DEFAULT_CANDIDATE.to_owned(), as_text), mode), case, output))
}

/// A log's other keys are passed over, but one that stands for a missing `candidate` would pool two models.
fn refuse_near_misses(line: &Map<String, Value>) -> Result<()> {
    for key in line.keys().filter(|key| !KEYS.contains(&key.as_str())) {
        let meant =
            if key.to_lowercase().starts_with("model") { Some("candidate") } else { closest(key, KEYS) };
        if let Some(meant) = meant.filter(|&meant| !line.contains_key(meant)) {
            return Err(Error::input(format!("the line has `{key}` and no `{meant}`"))
                .help(format!("did you mean `{meant}`? If not, give `{meant}` as well")));
        }
    }
    Ok(())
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
