//! Suites as users write them: loading, prompts, the judge and `check`.

mod checking;
mod commands;
mod conformance;
mod equivalence;
mod loading;
mod prompts;
mod properties;
mod rules;
mod tables;
mod worked_example;

use jsonassay::check::{Severity, check};
use jsonassay::error::Result;
use jsonassay::judge::{Judge, Verdict};
use jsonassay::suite::{self, Suite};
use serde_json::{Value, json};

/// Loads a folder of these files.
fn load_files(files: &[(&str, &str)]) -> Result<Suite> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    suite::load(folder.path().to_str().unwrap())
}

/// `settings` starts on line 4 of `suite.toml`.
fn load_with(
    settings: &str,
    schema: &Value,
    (name, cases): (&str, &str),
    more: &[(&str, &str)],
) -> Result<Suite> {
    let toml = format!("name = 'test'\nschema = 'schema.json'\ncases = '{name}'\n{settings}");
    load_files(
        &[&[("suite.toml", &*toml), ("schema.json", &schema.to_string()), (name, cases)], more].concat(),
    )
}

/// A suite with one case for each key, as a stored run would give it back.
fn suite_of(settings: &str, schema: &Value, keys: &[Value]) -> Suite {
    let case = |(key, n)| {
        format!("{}\n", json!({"id": format!("c{n}"), "input": format!("text {n}"), "expected": key}))
    };
    let cases: String = keys.iter().zip(0..).map(case).collect();
    let suite = load_with(settings, schema, ("cases.jsonl", &cases), &[]).unwrap();
    serde_json::from_str(&serde_json::to_string(&suite).unwrap()).unwrap()
}

fn verdict(suite: &Suite, answer: &Value) -> Verdict {
    Judge::new(suite).unwrap().judge(0, &answer.to_string())
}

fn findings(suite: &Suite, severity: Severity) -> Vec<String> {
    let found = check(suite).findings.into_iter().filter(|finding| finding.severity == severity);
    found.map(|finding| format!("{}: {} ({})", finding.place, finding.message, finding.help)).collect()
}

fn faults(suite: &Suite) -> Vec<String> {
    findings(suite, Severity::Fault)
}

/// JSON with every digit as written.
fn exact(text: &str) -> Value {
    jsonassay::json::parse(text).unwrap()
}

#[track_caller]
fn assert_refused(loaded: Result<Suite>, words: &str) {
    let message = loaded.map(|suite| suite.cases).unwrap_err().to_string();
    assert!(message.contains(words) && message.contains("help: "), "{message}");
}
