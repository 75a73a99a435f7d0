//! `probe` against a scripted server, which can be given any quirk.

use jsonassay::suite::{compile, each_subschema, each_subschema_mut};
use serde_json::{Value, json};

use crate::support::scripted::{Seen, State};
use crate::support::{Answer, Scripted, Workspace};

pub const RUNNER_DIED: &str = "model runner has unexpectedly stopped";
const BOUND: &str =
    r#"{"keyword":"minimum","variant":"a","schema":{"type":"integer","minimum":98765},"forbids":[12]}"#;
const CONSTANT: &str = r#"{"keyword":"const","variant":"b","schema":{"const":"k7"},"forbids":[12]}"#;
const ANYTHING: &str = r#"{"keyword":"type","variant":"c","schema":{},"allows":[12]}"#;
const LOOKAHEAD: &str =
    r#"{"keyword":"pattern","variant":"d","schema":{"type":"string","pattern":"^(?!x)k7$"},"forbids":["x"]}"#;

/// Whether any schema in the request has this keyword with a value whose JSON contains `part`.
pub fn has(seen: &Seen, keyword: &str, part: &str) -> bool {
    let mut found = false;
    each_subschema(&seen.body["format"], &mut |_, node| {
        found |= node.get(keyword).is_some_and(|value| value.to_string().contains(part));
    });
    found
}

/// A model that writes what it is asked for, behind a server that enforces all but the `ignored` keywords.
pub fn decode(seen: &Seen, ignored: &[&str]) -> Answer {
    if !seen.is_constrained() {
        return Answer::text("Hello!");
    }
    let mut schema = seen.body["format"].clone();
    each_subschema_mut(&mut schema, &mut |node| {
        node.retain(|keyword, _| !ignored.contains(&keyword.as_str()))
    });
    let validator = compile(&schema, true).unwrap();
    let shown = seen.messages().iter().rev().find_map(|message| {
        serde_json::from_str::<Value>(message["content"].as_str()?)
            .ok()?
            .as_object()?
            .values()
            .next()
            .cloned()
    });
    let others = json!([
        "k7", "k77", "77", 98765, 7, -98765, 0, true, null, {}, [], ["k7"], {"a": "k7"}, {"k7": 1}, {"a": null}
    ]);
    let values = shown.into_iter().chain(others.as_array().unwrap().clone());
    let mut answers = values.map(|value| json!({"qz": value}));
    answers.find(|answer| validator.is_valid(answer)).map_or(Answer::Limit("{"), Answer::text)
}

fn prepared(server: &Scripted, probes: &[&str]) -> Workspace {
    let work = Workspace::new(&server.url);
    work.write("probes.jsonl", &probes.join("\n"));
    work
}

fn statuses(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["status"].as_str().unwrap()).collect()
}

const ASK: &str = "probe --model a --probes probes.jsonl";

/// The report of a bound and a constant, where `quirk` answers the requests that have the bound.
fn with_quirk(quirk: impl Fn(&Seen, &mut State) -> Answer + Send + Sync + 'static) -> Value {
    let script = move |seen: &Seen, state: &mut State| {
        if has(seen, "minimum", "") { quirk(seen, state) } else { decode(seen, &[]) }
    };
    prepared(&Scripted::start(script), &[BOUND, CONSTANT]).json(ASK)
}

#[test]
fn a_keyword_is_enforced_when_the_control_breaks_it_and_both_replies_are_the_evidence() {
    let report = with_quirk(|seen, _| decode(seen, &[]));
    assert_eq!(statuses(&report), ["enforced", "enforced"]);
    let Value::Object(finding) = &report["findings"][0] else { panic!() };
    assert_eq!(["candidate", "keyword", "variant"].map(|key| &finding[key]), ["a", "minimum", "a"]);
    assert_eq!(finding["schema"]["properties"]["qz"]["minimum"], 98765);
    assert_eq!(finding["evidence"]["reply"]["output"], r#"{"qz":98765}"#);
    assert_eq!(finding["evidence"]["control_reply"]["output"], r#"{"qz":12}"#);
}

#[test]
fn each_way_to_fail_has_its_status_and_the_next_probe_is_not_affected() {
    for (answer, status) in [
        (Answer::text(r#"{"qz": 12}"#), "ignored"),
        (Answer::text(r#"{"qz": 1 2}"#), "ignored"),
        (Answer::text(r#"{"q": 98765}"#), "dropped"),
        (Answer::Limit("Sure! Here"), "dropped"),
        (Answer::Http(500, "invalid JSON schema in format"), "rejected"),
        (Answer::Http(422, "words that nobody has seen before"), "rejected"),
        (Answer::Http(500, RUNNER_DIED), "crashed"),
        (Answer::Drop, "crashed"),
        (Answer::Limit(r#"{"qz": 9"#), "inconclusive"),
        (Answer::text(r#"{"qz": "stopped by a stop word"#), "inconclusive"),
        (Answer::Thinking("until the limit", ""), "inconclusive"),
    ] {
        assert_eq!(statuses(&with_quirk(move |_, _| answer.clone())), [status, "enforced"]);
    }
}

#[test]
fn a_server_that_ignores_one_keyword_is_not_blamed_for_those_whose_probes_use_it() {
    let report = |ignored: &'static [&str]| {
        let server = Scripted::start(|seen, _| decode(seen, ignored));
        Workspace::new(&server.url).json("probe --model a --keyword const,anyOf,properties,maxItems,items")
    };
    let plain = report(&[]);
    for ignored in [&["const"], &["maxItems"]] {
        let quirky = report(ignored);
        let pairs = plain["findings"].as_array().unwrap().iter().zip(quirky["findings"].as_array().unwrap());
        let changed: Vec<_> = pairs.filter(|(old, new)| old["status"] != new["status"]).collect();
        assert!(!changed.is_empty());
        for (_, new) in changed {
            assert_eq!([&new["keyword"], &new["status"]], [ignored[0], "ignored"], "{new:#}");
        }
    }
}

#[test]
fn a_failure_that_does_not_come_again_is_not_held_against_the_keyword() {
    let report = with_quirk(|seen, state| {
        let is_first = state.seen.iter().filter(|seen| has(seen, "minimum", "")).count() == 1;
        if is_first { Answer::Http(503, "server busy") } else { decode(seen, &[]) }
    });
    assert_eq!(statuses(&report), ["enforced", "enforced"]);
}

#[test]
fn a_server_that_dies_and_is_restarted_is_waited_for() {
    let report = with_quirk(|_, state| {
        state.down_for = 3;
        Answer::Drop
    });
    assert_eq!(statuses(&report), ["crashed", "enforced"]);
    assert_eq!(report["findings"][0]["evidence"]["summary"], "The whole server died.");
}

#[test]
fn a_server_that_stays_dead_leaves_the_rest_skipped_and_the_probe_stored() {
    let server = Scripted::start(|seen, state| {
        state.down_for = if has(seen, "minimum", "") { u32::MAX } else { 0 };
        if state.down_for > 0 { Answer::Drop } else { decode(seen, &[]) }
    });
    let work = prepared(&server, &[BOUND, CONSTANT]);
    work.run(ASK).exits(5).says("did not come back");
    assert_eq!(statuses(&work.json("probe --show latest")), ["crashed", "skipped"]);
}

#[test]
fn a_model_that_complies_anyway_proves_nothing() {
    let server = Scripted::start(|_, _| Answer::text(r#"{"qz": 98765}"#));
    assert_eq!(statuses(&prepared(&server, &[BOUND]).json(ASK)), ["inconclusive"]);
}

#[test]
fn a_server_that_ignores_every_schema_drops_every_probe_and_fails_the_canary() {
    let server = Scripted::start(|_, _| Answer::text("Hello!"));
    server.state().canary = Answer::text("Hello!");
    let report = Workspace::new(&server.url).json("probe --model a");
    assert_eq!(report["candidates"][0]["constrains"], "no");
    assert!(statuses(&report).len() > 100);
    assert!(statuses(&report).iter().all(|status| ["dropped", "skipped"].contains(status)));
    assert!(server.seen().iter().all(|seen| !seen.body["messages"].to_string().contains("qz")));
}

#[test]
fn a_valid_answer_that_is_made_impossible_is_over_constrained() {
    let is_open = |seen: &Seen| seen.body["format"]["properties"]["qz"] == json!({});
    let forcing =
        Scripted::start(
            move |seen, _| if is_open(seen) { Answer::text(r#"{"qz":{}}"#) } else { decode(seen, &[]) },
        );
    assert_eq!(statuses(&prepared(&forcing, &[ANYTHING]).json(ASK)), ["over_constrained"]);
    let stubborn = Scripted::start(|_, _| Answer::text(r#"{"qz":{}}"#));
    assert_eq!(statuses(&prepared(&stubborn, &[ANYTHING]).json(ASK)), ["inconclusive"]);
}

#[test]
fn what_may_kill_the_server_is_skipped_without_a_private_copy_and_sent_last_when_allowed() {
    let server = Scripted::start(|seen, _| decode(seen, &[]));
    let work = prepared(&server, &[LOOKAHEAD, BOUND]);
    assert_eq!(statuses(&work.json(ASK)), ["skipped", "enforced"]);
    assert!(!server.seen().iter().any(|seen| has(seen, "pattern", "")));

    server.state().seen.clear();
    assert_eq!(statuses(&work.json(&format!("{ASK} --allow-crash"))), ["enforced", "enforced"]);
    let first = |keyword| server.seen().iter().position(|seen| has(seen, keyword, "")).unwrap();
    assert!(first("minimum") < first("pattern"));
}

#[test]
fn a_thinking_model_keeps_its_setting_and_its_room_to_think() {
    let server = Scripted::start(|seen, _| decode(seen, &[]));
    server.state().model("a").thinks = true;
    prepared(&server, &[BOUND]).run("probe --model a,temperature=1 --probes probes.jsonl").exits(0);
    let asked: Vec<_> = server.seen().into_iter().filter(Seen::is_constrained).collect();
    let sent = |seen: &Seen| {
        json!([seen.body["think"], seen.body["options"]["num_predict"], seen.body["options"]["temperature"]])
    };
    assert_eq!(asked.iter().map(sent).collect::<Vec<_>>(), vec![json!([true, 4096, 0]); 2]);
}

#[test]
fn two_stored_probes_show_what_an_upgrade_changed_and_are_not_runs() {
    let server = Scripted::start(|seen, state| match state.version {
        "0.25.0" if has(seen, "const", "k7") => Answer::Http(500, RUNNER_DIED),
        "0.25.0" => decode(seen, &[]),
        _ => decode(seen, &["minimum"]),
    });
    let work = prepared(&server, &[BOUND, CONSTANT, ANYTHING]);
    work.run(ASK).exits(0);
    server.state().version = "0.25.0";
    work.run(ASK).exits(0);
    let pair = &work.json("probe --compare previous latest")["pairs"][0];
    assert_eq!(pair["summary"], "2 of 3 findings changed: 1 worse, 1 better, 0 unclear.");
    assert_eq!([&pair["changes"][0]["new"]["keyword"], &pair["changes"][0]["direction"]], ["const", "worse"]);
    work.run("probe --compare previous latest")
        .exits(0)
        .says("a on ollama 0.25.0, against a on ollama 0.24.0");
    work.run("report latest").exits(2).says("holds no runs");
}

#[test]
fn bad_names_and_files_are_refused_before_any_request() {
    let server = Scripted::always_right();
    let work = prepared(&server, &[r#"{"keyword":"k","variant":"v","schema":{},"forbid":[1]}"#]);
    work.run("probe --model a --keyword maxlenght").exits(2).says("did you mean `maxLength`?");
    work.run(ASK).exits(2).says("probes.jsonl:1: unknown key `forbid`");
    work.run("probe").exits(2).says("--model");
    work.run("probe --show latest").exits(2).says("there is no probe `latest`");
    work.write("future.json", r#"{"format": 2}"#);
    work.run("probe --show future.json").exits(2).says("upgrade jsonassay");
    assert!(server.seen().is_empty());
}
