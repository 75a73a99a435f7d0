//! `probe SUITE` against a scripted server, and `probe` on the real ones.

use serde_json::{Value, json};

use crate::probe::{RUNNER_DIED, decode, has};
use crate::support::real::{RealOllama, SMALL_MODEL, ollamas};
use crate::support::{Answer, Scripted, Workspace};

const DECIMAL: &str = r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$";

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

/// A suite with one case for each schema.
fn suite(url: &str, schemas: impl IntoIterator<Item = Value>) -> Workspace {
    let work = Workspace::new(url);
    work.write("suite/suite.toml", "name = \"own\"\ninstructions = \"Extract.\"\ncases = \"cases.jsonl\"\n");
    let case = |(schema, number)| json!({"id": format!("c{number}"), "input": "text", "schema": schema});
    work.write_lines("suite/cases.jsonl", schemas.into_iter().zip(1..).map(case));
    work
}

/// Crashes on `\d` and on a length of 5000, and ignores `multipleOf` and `patternProperties`.
fn quirky() -> Scripted {
    Scripted::start(|seen, _| {
        if has(seen, "pattern", r"\\d") || has(seen, "maxLength", "5000") {
            return Answer::Http(500, RUNNER_DIED);
        }
        decode(seen, &["multipleOf", "patternProperties"])
    })
}

#[track_caller]
fn status<'r>(report: &'r Value, pointer: &str) -> &'r str {
    let finding = report["findings"].as_array().unwrap().iter().find(|finding| finding["pointer"] == pointer);
    finding.unwrap_or_else(|| panic!("no {pointer} in {report:#}"))["status"].as_str().unwrap()
}

fn failing(work: &Workspace, model: &str) -> Value {
    work.run(&format!("probe suite --model {model} --format json")).exits(1).json()
}

#[test]
fn each_constraint_is_enforced_or_left_to_the_model_and_so_is_all_behind_an_ignored_one() {
    let mut schema = object(json!({"count": {"type": "integer", "maximum": 9, "multipleOf": 3}}));
    schema["patternProperties"] = json!({"^x": {"maximum": 9}});
    let report = suite(&quirky().url, [schema]).json("probe suite --model a");
    assert_eq!(report["schemas"][0]["fails"], false);
    assert_eq!(status(&report, "/properties/count/maximum"), "enforced");
    assert_eq!(status(&report, "/properties/count/multipleOf"), "ignored");
    assert_eq!(status(&report, "/patternProperties/^x/maximum"), "ignored");
}

#[test]
fn a_schema_that_fails_is_the_verdict_in_every_format() {
    let work = suite(&quirky().url, [object(json!({"note": {"type": "string", "maxLength": 5000}}))]);
    work.run("probe suite --model a --format md").exits(1).says("Fail: The server crashes on");
    let shown = |format| work.run(&format!("probe --show latest --format {format}")).exits(1);
    shown("junit").says(r#"failures="1""#);
    shown("html").says("A server_schema that works");
}

#[test]
fn culprits_are_named_and_the_saved_offer_rewrites_one_and_drops_the_other() {
    let fields = |code: &str, note: Value| {
        let harmless = json!({"type": "string", "pattern": "^k7$"});
        object(json!({"id": harmless, "code": {"type": "string", "pattern": code}, "note": note}))
    };
    let work = suite(&quirky().url, [fields(r"^k\d$", json!({"type": "string", "maxLength": 5000}))]);
    let report = failing(&work, "a");
    assert_eq!(status(&report, "/properties/code/pattern"), "crashed");
    assert_eq!(status(&report, "/properties/note/maxLength"), "crashed");
    assert_eq!(status(&report, "/properties/id/pattern"), "enforced");
    let offer = &report["schemas"][0]["offer"];
    assert_eq!(offer["equivalent"], false);
    let saved: Value = serde_json::from_str(&work.read(offer["file"].as_str().unwrap())).unwrap();
    assert_eq!(saved, fields("^k[0-9]$", json!({"type": "string"})));
}

#[test]
fn a_rewrite_that_the_server_refuses_too_is_not_offered() {
    let server = Scripted::start(|seen, _| {
        if has(seen, "pattern", "") { Answer::text("Hello there") } else { decode(seen, &[]) }
    });
    let report =
        failing(&suite(&server.url, [object(json!({"a": {"type": "string", "pattern": r"\d"}}))]), "a");
    assert_eq!(report["schemas"][0]["status"], "dropped");
    assert_eq!(report["schemas"][0]["offer"]["server_schema"], object(json!({"a": {"type": "string"}})));
}

#[test]
fn references_are_inlined_for_a_server_that_rejects_them() {
    let server = Scripted::start(|seen, _| {
        if has(seen, "$ref", "") {
            Answer::Http(400, "invalid JSON schema in format")
        } else {
            decode(seen, &[])
        }
    });
    let mut schema = object(json!({"unit": {"$ref": "#/$defs/Unit"}}));
    schema["$defs"] = json!({"Unit": {"enum": ["mm"]}});
    let offer = &failing(&suite(&server.url, [schema]), "a")["schemas"][0]["offer"];
    assert_eq!(
        [&offer["server_schema"], &offer["equivalent"]],
        [&object(json!({"unit": {"enum": ["mm"]}})), &json!(true)]
    );
}

#[test]
fn a_decimal_is_named_and_rewritten_without_ever_reaching_a_server_that_has_no_private_copy() {
    let server = quirky();
    let work = suite(&server.url, [object(json!({"total": {"type": "string", "pattern": DECIMAL}}))]);
    let told = work.run("probe suite --model a").exits(1);
    told.says(&format!("{DECIMAL} is written as"))
        .says("(then enforced)")
        .says("because of #/properties/total/pattern")
        .says("An equivalent schema was tried, and works");
    assert!(!server.seen().iter().any(|seen| has(seen, "pattern", "(?")));
}

#[test]
fn what_server_schema_leaves_out_is_listed_as_not_sent() {
    let work = suite(&quirky().url, []);
    let [schema, looser] = [json!({"type": "string", "maxLength": 5000}), json!({"type": "string"})];
    work.write_lines("suite/cases.jsonl", [json!({"id": "c", "input": "t", "schema": object(json!({"a": schema})), "server_schema": object(json!({"a": looser}))})]);
    assert_eq!(status(&work.json("probe suite --model a"), "/properties/a/maxLength"), "skipped");
}

#[test]
fn a_schema_for_each_case_costs_about_one_request_each_and_a_shared_culprit_crashes_only_at_first() {
    let server = quirky();
    let schema = |number| {
        object(json!({format!("f{number}"): {"type": "string", "pattern": r"^k\d$", "minLength": 1}}))
    };
    let report = failing(&suite(&server.url, (0..100).map(schema)), "a");
    assert!(report["schemas"].as_array().unwrap().iter().all(|schema| schema["offer"]["equivalent"] == true));
    assert!(server.seen().iter().filter(|seen| has(seen, "pattern", r"\\d")).count() == 1);
    assert!(server.seen().len() < 230, "{}", server.seen().len());
}

#[test]
#[ignore = "needs a real server: scripts/test.sh"]
fn a_real_server_outlives_the_probe_of_a_decimal_and_a_long_string() {
    let server = RealOllama::newest();
    let total = json!({"anyOf": [{"type": "number"}, {"type": "string", "pattern": DECIMAL}]});
    let work =
        suite(&server.url, [object(json!({"total": total, "note": {"type": "string", "maxLength": 5000}}))]);
    let report = failing(&work, &format!("{SMALL_MODEL},num_thread=1"));
    let schema = &report["schemas"][0];
    assert_eq!(status(&report, "/properties/total/anyOf/1/pattern"), "crashed");
    assert_eq!(status(&report, "/properties/note/maxLength"), "crashed");
    assert_eq!(schema["evidence"]["private_copy"], true);
    let offered = &schema["offer"]["server_schema"]["properties"];
    assert!(offered["total"]["anyOf"][1]["pattern"].as_str().unwrap().contains("[0-9]"));
    assert_eq!(offered["note"], json!({"type": "string"}));
    work.run(&format!("freeze stack.toml --model {SMALL_MODEL}")).exits(0);
}

#[test]
#[ignore = "needs a real server: scripts/test.sh"]
fn the_oldest_real_server_is_seen_to_enforce_ignore_and_drop() {
    let server = RealOllama::start(ollamas().remove(0));
    let work = Workspace::new(&server.url);
    let probe =
        |variant, schema| json!({"keyword": "k", "variant": variant, "schema": schema, "forbids": [12]});
    let schemas = [
        ("integer", json!({"type": "integer", "minimum": 98765})),
        ("number", json!({"type": "number", "minimum": 98765})),
    ];
    let digit = json!({"keyword": "k", "variant": "digit", "schema": {"type": "string", "pattern": r"^\d$"}, "forbids": ["x"]});
    work.write_lines(
        "probes.jsonl",
        schemas.into_iter().map(|(variant, schema)| probe(variant, schema)).chain([digit]),
    );
    let report = work.json(&format!("probe --model {SMALL_MODEL},num_thread=1 --probes probes.jsonl"));
    assert_eq!(
        [0, 1, 2].map(|index| &report["findings"][index]["status"]),
        ["enforced", "ignored", "dropped"]
    );
}
