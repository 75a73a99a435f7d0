//! `score`, and judging a stored run again.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::scripted::RIGHT;
use crate::support::workspace::doubts;

fn scored(cases: &[&str], answers: impl IntoIterator<Item = Value>) -> Workspace {
    let work = Workspace::new("");
    work.suite(cases);
    work.write_lines("answers.jsonl", answers);
    work
}

fn counts(summary: &Value) -> [u64; 4] {
    ["schema", "rules", "semantic", "silent_wrong"]
        .map(|metric| summary["groups"][0]["first"][metric]["count"].as_u64().unwrap())
}

#[test]
fn of_all_302_proposals_for_ten_millimetres_two_are_right_whatever_the_schema_forbids() {
    let proposals = ["mm", "cm"]
        .into_iter()
        .flat_map(|unit| (0..=150).map(move |value| json!({"value": value, "unit": unit})));
    let work =
        scored(&["ten"], proposals.map(|proposal| json!({"case": "ten", "output": proposal.to_string()})));
    assert_eq!(counts(&work.json("score suite answers.jsonl")), [302, 167, 2, 165]);

    let mut schema: Value = serde_json::from_str(&work.read("suite/schema.json")).unwrap();
    schema["if"] = json!({"properties": {"unit": {"const": "cm"}}});
    schema["then"] = json!({"properties": {"value": {"maximum": 15}}});
    work.write("suite/schema.json", &schema.to_string());
    assert_eq!(counts(&work.json("score suite answers.jsonl")), [167, 167, 2, 165]);
}

#[test]
fn a_case_without_a_line_is_missing_for_each_candidate() {
    let line = |case, candidate| json!({"case": case, "output": RIGHT, "candidate": candidate, "mode": "constrained", "logged_at": 5});
    let work = scored(&["1", "2"], [line("1", "x"), line("2", "x"), line("2", "x"), line("1", "y")]);
    let summary = work.json("score suite answers.jsonl");
    let outcomes = |index: usize| &summary["groups"][index]["first"]["outcomes"];
    assert_eq!([outcomes(0), outcomes(1)], [&json!({"answered": 3}), &json!({"answered": 1, "missing": 1})]);
    assert!(summary["status"] == "complete" && summary["groups"][0]["first"]["latency_ms"].is_null());
}

#[test]
fn a_bad_line_is_named_and_no_run_is_left_behind() {
    let work = scored(&["first"], []);
    for (line, words) in [
        (r#"{"case": "frist", "output": ""}"#, "did you mean `first`?"),
        (r#"{"case": "first", "output": {}}"#, "raw text"),
        (r#"{"case": "first", "output": "", "canidate": "x"}"#, "did you mean `candidate`?"),
        (r#"{"case": "first", "output": "", "model": "x"}"#, "did you mean `candidate`?"),
        (r#"{"case": "first", "output": "", "output": "1"}"#, "appears twice"),
        (r#"["first", ""]"#, "one object on each line"),
        (r#"{"case": "first""#, "one object on each line"),
    ] {
        work.write("answers.jsonl", &format!("\n{line}\n"));
        work.run("score suite answers.jsonl").exits(2).says("answers.jsonl:2").says(words);
    }
    assert!(work.latest().is_none());
}

#[test]
fn a_faulty_suite_is_a_bad_file_and_not_a_failed_run() {
    let work = scored(&["1"], [json!({"case": "1", "output": RIGHT})]);
    work.write("suite/cases.jsonl", &work.read("suite/cases.jsonl").replace("\"mm\"", "\"km\""));
    work.run("score suite answers.jsonl").exits(2).says("jsonassay check suite");
    work.run("run suite --model a").exits(2).says("jsonassay check suite");
}

#[test]
fn another_key_judges_the_stored_answers_again_and_another_question_is_refused() {
    let work =
        scored(&["first", "second"], ["first", "second"].map(|case| json!({"case": case, "output": RIGHT})));
    let before = work.json("score suite answers.jsonl");
    let cases = work.read("suite/cases.jsonl");
    work.write("suite/cases.jsonl", &cases.replacen("10", "11", 1));
    let after = work.json("report latest --suite suite");
    assert_eq!((counts(&before), counts(&after)), ([2, 2, 2, 0], [2, 2, 1, 1]));
    assert!(doubts(&after).contains(&"rejudged"));
    assert_eq!(work.json("report latest"), before);

    work.write("suite/cases.jsonl", cases.lines().next().unwrap());
    work.run("report latest --suite suite").exits(0).says("no longer in the suite: 1 case (second)");
    for (file, from, to, words) in [
        ("suite/cases.jsonl", "\"input\":\"", "\"input\":\"Now ", "the input of 1 case has changed"),
        ("suite/schema.json", "150", "149", "the schema of 1 case has changed"),
        ("suite/suite.toml", "Extract", "Find", "the prompt has changed"),
    ] {
        let original = work.read(file);
        work.write(file, &original.replace(from, to));
        work.run("report latest --suite suite").exits(2).says(words);
        work.write(file, &original);
    }
}

#[test]
fn fields_families_review_and_a_leaders_weak_spot_are_reported() {
    let work = Workspace::new("");
    let record = |code, note, review| json!({"code": code, "note": note, "review": review});
    work.write("suite/suite.toml", "name = 's'\ninstructions = 'x'\nschema = 'schema.json'\ncases = 'cases.jsonl'\nreview_flag = '$.review'\n[[fields]]\npath = '$.code'\ncritical = true\n");
    let properties = json!({"code": {"type": "integer"}, "note": {"type": ["string", "null"]}, "review": {"type": "boolean"}});
    work.write("suite/schema.json", &json!({"type": "object", "properties": properties, "required": ["code", "note", "review"], "additionalProperties": false}).to_string());
    let case = |id, family, review| json!({"id": id, "input": id, "family": family, "expected": record(1, None, review)});
    work.write_lines(
        "suite/cases.jsonl",
        [case("a", "easy", false), case("b", "easy", false), case("c", "vague", true)],
    );
    let line = |candidate, case, record: Value| json!({"candidate": candidate, "case": case, "output": record.to_string()});
    work.write_lines(
        "answers.jsonl",
        [
            line("leader", "a", record(1, None, false)),
            line("leader", "b", record(1, None, false)),
            line("leader", "c", record(2, None, false)),
            line("rival", "a", record(1, None, false)),
            line("rival", "a", record(1, Some("made up"), false)),
            line("rival", "b", record(1, Some("made up"), false)),
            line("rival", "c", record(1, Some("made up"), true)),
        ],
    );
    let summary = work.json("score suite answers.jsonl");
    let (leader, rival) = (&summary["groups"][0], &summary["groups"][1]);
    let share = |rate: &Value| format!("{}/{}", rate["count"], rate["of"]);
    assert_eq!(
        [
            &leader["fields"]["$.code"]["first"],
            &rival["first"]["critical"],
            &rival["families"]["easy"]["first"]["semantic"]
        ]
        .map(share),
        ["2/3", "4/4", "1/3"]
    );
    assert_eq!(
        [
            &rival["first"]["review"],
            &rival["first"]["silent_wrong"],
            &rival["first"]["review_detail"]["right_of_unflagged"]
        ]
        .map(share),
        ["1/4", "2/4", "1/3"]
    );
    assert_eq!(leader["first"]["review_detail"]["missed_cases"], json!(["c"]));
    assert_eq!(
        json!([rival["errors"][0]["kind"], rival["errors"][0]["field"], rival["errors"][0]["requests"]]),
        json!(["invented", "$.note", 3])
    );
    assert_eq!((&rival["unstable_cases"], &summary["failed_by_all"]), (&json!(["a"]), &json!(["c"])));
    work.run("report latest")
        .says("leader leads overall, but trails rival on the critical field $.code: 2/3 against 4/4");
}

#[test]
fn a_name_that_only_an_answer_key_holds_stays_out_of_reports_that_get_posted() {
    let work = Workspace::new("");
    work.write("suite/suite.toml", "name = 's'\ninstructions = 'x'\ncases = 'cases.jsonl'\n");
    let schema = json!({"type": "object", "properties": {"salaries": {"type": "object"}}});
    let record = |amount| json!({"salaries": {"Confidential": {"gross": amount}}});
    work.write_lines(
        "suite/cases.jsonl",
        [json!({"id": "1", "input": "x", "schema": schema, "expected": record(1)})],
    );
    work.write_lines("answers.jsonl", [json!({"case": "1", "output": record(2).to_string()})]);
    let summary = work.json("score suite answers.jsonl");
    assert_eq!(summary["groups"][0]["fields"]["$.salaries"]["first"]["count"], 0);
    for format in ["json", "md", "junit", "html --summary-only"] {
        assert!(
            !work.run(&format!("report latest --format {format}")).exits(0).stdout.contains("Confidential"),
            "{format}"
        );
    }
    work.run("show latest 1").says("$.salaries.Confidential.gross wrong");
}
