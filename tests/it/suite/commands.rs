//! `init` and `check`, and the manual's own files, through the binary.

use serde_json::json;

use crate::support::Workspace;

const MANUAL: &str = include_str!("../../../docs/suites.md");

/// The manual's code blocks in one language.
fn blocks(language: &str) -> Vec<&'static str> {
    MANUAL.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect()
}

#[test]
fn init_writes_a_suite_that_passes_check_and_never_overwrites() {
    let work = Workspace::new("");
    work.run("init mine").exits(0);
    work.run("check mine").exits(0).says("No faults").says("5 points cannot pass: it takes 73");

    work.write("other/cases.jsonl", "precious");
    work.run("init other").exits(2).says("already exists");
    assert!(work.read("other/cases.jsonl") == "precious" && !work.path("other/suite.toml").exists());
}

#[test]
fn init_keeps_a_schema_that_is_already_in_the_folder() {
    let work = Workspace::new("");
    work.write("mine/schema.json", r#"{"type":"integer"}"#);
    work.run("init mine --schema mine/schema.json").exits(0);
    work.run("check mine").exits(0);
    assert_eq!(work.read("mine/schema.json"), r#"{"type":"integer"}"#);
}

#[test]
fn a_fault_is_exit_1_in_check_and_exit_2_in_score() {
    let work = Workspace::new("");
    work.suite(["twice", "twice"]);
    work.write_lines("answers.jsonl", [json!({"case": "twice", "output": "1"})]);
    work.run("check suite").exits(1).says("already used");
    work.run("score suite answers.jsonl").exits(2).says("already used");
}

#[test]
fn the_manuals_suite_works_as_written() {
    let work = Workspace::new("");
    work.run("init invoices").exits(0);
    let cases = blocks("csv")[0].trim().replace(",input,", ",vars.today,input,");
    let cases = cases.replace("plain,", "plain,Friday,").replace("no-date,", "no-date,Monday,");
    work.write("invoices/cases.csv", &cases);
    work.write("invoices/system.j2", "{{ schema }}");
    work.write("invoices/suite.toml", &blocks("toml").concat());
    let answer = json!({"customer": "HARBOUR  cycles", "total": 80.0, "due": null}).to_string();
    work.write_lines("answers.jsonl", [json!({"case": "no-date", "output": answer})]);
    assert_eq!(work.json("score invoices answers.jsonl")["groups"][0]["first"]["semantic"]["count"], 1);
}

#[test]
fn a_missing_line_is_listed_as_one_error() {
    let work = Workspace::new("");
    let suite = jsonassay::suite::load("pedidos-br").unwrap();
    let case = suite.cases.iter().find(|case| case.key().unwrap()["itens"][1].is_object()).unwrap();
    let mut answer = case.key().unwrap().clone();
    answer["itens"].as_array_mut().unwrap().remove(0);
    work.write_lines("answers.jsonl", [json!({"case": case.id, "output": answer.to_string()})]);
    let shown = work.run("score pedidos-br answers.jsonl").exits(0).says("1 missed $.itens");
    assert!(!shown.stdout.contains("missed $.itens[*]"), "{}", shown.stdout);
}
