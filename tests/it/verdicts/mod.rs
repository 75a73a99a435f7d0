//! Comparisons, criteria, baselines and the history, through the command line.

mod baseline;
mod candidates;
mod criteria;
mod early;
mod history;
mod latency;
mod manual;
#[cfg(unix)]
mod nightly;
mod pairing;
mod regression;

use serde_json::{Value, json};

use crate::support::scripted::{RIGHT, Seen, State};
use crate::support::{Answer, Scripted, Workspace};

const SUITE: &str = r#"
name = "invoices"
instructions = "Extract the invoice."
schema = "schema.json"
cases = "cases.jsonl"
review_flag = "$.unsure"

[[fields]]
path = "$.total"
critical = true
"#;

const GOOD: &str = r#"{"total":1,"memo":"x","unsure":false}"#;
const WRONG_MEMO: &str = r#"{"total":1,"memo":"y","unsure":false}"#;
const WRONG_TOTAL: &str = r#"{"total":2,"memo":"x","unsure":false}"#;
const FLAGGED: &str = r#"{"total":1,"memo":"y","unsure":true}"#;
const WRONG: &str = r#"{"value":10,"unit":"cm"}"#;

/// The case `case-N` of ten families, for which `GOOD` is right.
fn invoice(number: usize) -> Value {
    json!({"id": format!("case-{number}"), "family": format!("f{}", number % 10), "input": format!("case-{number}"),
           "expected": {"total": 1, "memo": "x", "unsure": false}})
}

/// A workspace without a server, whose `suite` has these cases and settings.
fn invoices(cases: usize, settings: &str) -> Workspace {
    let work = Workspace::new("http://127.0.0.1:1");
    work.write("suite/suite.toml", &format!("{SUITE}{settings}"));
    let properties =
        json!({"total": {"type": "integer"}, "memo": {"type": "string"}, "unsure": {"type": "boolean"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["total", "memo", "unsure"]});
    work.write("suite/schema.json", &schema.to_string());
    work.write_lines("suite/cases.jsonl", (0..cases).map(invoice));
    work
}

fn answers<'a>(
    candidate: &str,
    mode: &str,
    cases: impl IntoIterator<Item = usize>,
    output: impl Fn(usize) -> &'a str,
) -> Vec<Value> {
    let line = |case| json!({"case": format!("case-{case}"), "candidate": candidate, "mode": mode, "output": output(case)});
    cases.into_iter().map(line).collect()
}

/// Scores the lines, and gives the run's id.
fn score(work: &Workspace, lines: &[Vec<Value>]) -> String {
    work.write_lines("answers.jsonl", lines.concat());
    work.run("score suite answers.jsonl --format json").json()["run"].as_str().unwrap().to_owned()
}

fn score_one<'a>(work: &Workspace, cases: usize, output: impl Fn(usize) -> &'a str) -> String {
    score(work, &[answers("m", "free", 0..cases, output)])
}

#[track_caller]
fn compare(work: &Workspace, arguments: &str, code: i32) -> Value {
    work.run(&format!("compare {arguments}")).exits(code);
    work.run(&format!("compare {arguments} --format json")).exits(code).json()
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

fn regressed(pair: &Value) -> Vec<&str> {
    let measures = pair["measures"].as_array().unwrap().iter();
    measures
        .filter(|measure| measure["regressed"] == true)
        .map(|measure| measure["name"].as_str().unwrap())
        .collect()
}

const ONE_ROUND: &str = "--modes free --repeats 1 --attempts 1 --seed 7";

/// A server that is right until it is upgraded, and from then on answers each case by its number.
fn upgradable(after: impl Fn(usize, &Seen, &mut State) -> Answer + Send + Sync + 'static) -> Scripted {
    Scripted::start(move |seen, state| match seen.case() {
        Some(case) if state.version != "0.24.0" => after(case[5..].parse().unwrap(), seen, state),
        _ => Answer::right(),
    })
}

fn one_in_five_wrong(number: usize) -> Answer {
    Answer::text(if number.is_multiple_of(5) { WRONG } else { RIGHT })
}

/// A workspace in which `run suite ARGUMENTS` is approved as `prod`.
fn approved(server: &Scripted, cases: usize, arguments: &str) -> Workspace {
    let work = Workspace::new(&server.url);
    work.suite((0..cases).map(|number| format!("case-{number}")));
    work.run(&format!("run suite {arguments}")).exits(0);
    work.run("approve latest --as prod").exits(0);
    server.state().seen.clear();
    work
}

fn upgrade(server: &Scripted) {
    server.state().version = "0.25.0";
}

/// Rewrites each line of one of the latest run's files.
fn edit_latest(work: &Workspace, file: &str, edit: impl Fn(&mut Value)) {
    let path = work.latest().unwrap().join(file);
    let edited = |line: &str| {
        let mut value = serde_json::from_str(line).unwrap();
        edit(&mut value);
        format!("{value}\n")
    };
    let text: String = std::fs::read_to_string(&path).unwrap().lines().map(edited).collect();
    // A new file, as a later run may share the old one.
    std::fs::remove_file(&path).unwrap();
    std::fs::write(path, text).unwrap();
}

/// Sets how busy the machine was in the latest run, which other tests would otherwise decide.
fn set_other_cores(work: &Workspace, cores: f64) {
    edit_latest(work, "events.jsonl", |logged| {
        if let Some(end) = logged["event"].get_mut("visit_ended") {
            end["other_cores"] = json!(cores);
        }
    });
}

/// Leaves the latest run as a crash just before its end would.
fn drop_last_attempt(work: &Workspace) {
    let path = work.latest().unwrap().join("attempts.jsonl");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, &text[..=text.trim_end().rfind('\n').unwrap()]).unwrap();
}
