//! A known mix of replies, counted in every view against a table that was worked out in advance.

use serde_json::{Value, json};

use crate::support::scripted::{RIGHT, Seen};
use crate::support::{Answer, Scripted, Workspace};

const SILENTLY_WRONG: &str = r#"{"value":10,"unit":"cm"}"#;
const OUT_OF_RANGE: &str = r#"{"value":100,"unit":"cm"}"#;

/// Each case's first reply, and its second. A case with no second reply must not be retried.
fn mix() -> Vec<(&'static str, Answer, Option<Answer>)> {
    let right = || Some(Answer::right());
    vec![
        ("right", Answer::right(), None),
        ("equivalent", Answer::text(r#"{"unit":"cm","value":1.0}"#), None),
        ("silently-wrong", Answer::text(SILENTLY_WRONG), None),
        ("out-of-range", Answer::text(OUT_OF_RANGE), Some(Answer::text(SILENTLY_WRONG))),
        ("off-schema", Answer::text(r#"{"value":"10","unit":"mm"}"#), right()),
        ("fenced", Answer::text(format!("```json\n{RIGHT}\n```")), None),
        ("in-prose", Answer::text(format!("Sure: {SILENTLY_WRONG} Anything else?")), None),
        ("prose", Answer::text("Ten millimetres."), Some(Answer::text(format!("```\n{RIGHT}\n```")))),
        (
            "refusal",
            Answer::text("I'm sorry, but I cannot help with that."),
            Some(Answer::text(OUT_OF_RANGE)),
        ),
        ("empty", Answer::text(""), Some(Answer::text(" "))),
        ("http-500", Answer::Http(500, "out of memory"), right()),
        ("hang", Answer::Hang, right()),
        ("cut", Answer::Cut(RIGHT), Some(Answer::Cut(RIGHT))),
        ("error-inside", Answer::ErrorInside(RIGHT, "the runner stopped"), Some(Answer::Http(503, "busy"))),
        ("limit", Answer::Limit(r#"{"value":10,"un"#), right()),
        ("limit-but-whole", Answer::Limit(RIGHT), None),
        ("overflow", Answer::Http(400, "the input length exceeds the context length"), None),
        ("rejected", Answer::Http(500, "invalid JSON schema in format"), None),
    ]
}

fn run_the_mix() -> (Scripted, Workspace, Value) {
    let server = Scripted::start(|seen, state| {
        let Some(case) = seen.case() else { return Answer::right() };
        let (_, first, second) = mix().into_iter().find(|(name, ..)| case == format!("case-{name}")).unwrap();
        let is_first = state.seen.iter().filter(|earlier| earlier.case() == Some(case)).count() == 1;
        if is_first { first } else { second.unwrap_or(Answer::Http(500, "this case is not to be retried")) }
    });
    let work = Workspace::new(&server.url);
    work.suite(mix().iter().map(|(name, ..)| format!("case-{name}")));
    let summary = work.json("run suite --model a --modes constrained --repeats 1 --timeout 2s");
    (server, work, summary)
}

#[test]
fn every_count_in_every_view_matches_the_table() {
    let (server, work, summary) = run_the_mix();
    let group = &summary["groups"][0];
    assert_eq!((&summary["status"], &group["requests"]), (&json!("complete"), &json!(18)));

    let metrics = ["syntax", "schema", "rules", "semantic", "critical", "silent_wrong"];
    for (view, counts) in
        [("first", [6, 5, 4, 3, 3, 1]), ("repaired", [8, 7, 6, 4, 4, 2]), ("final", [13, 13, 12, 9, 9, 3])]
    {
        assert_eq!(metrics.map(|metric| group[view][metric]["count"].as_u64().unwrap()), counts, "{view}");
        assert!(metrics.iter().all(|metric| group[view][metric]["of"] == 18), "{view}");
        assert_eq!((&group[view]["review"], &group[view]["latency_ms"]["n"]), (&Value::Null, &json!(18)));
    }
    let first = json!({"answered": 8, "empty": 1, "refusal": 1, "timeout": 1, "output_limit": 2, "context_overflow": 1,
        "schema_rejected": 1, "incomplete_stream": 1, "server_error": 2});
    let last = json!({"answered": 12, "empty": 1, "output_limit": 1, "context_overflow": 1, "schema_rejected": 1,
        "incomplete_stream": 1, "server_error": 1});
    assert_eq!(
        [&group["first"]["outcomes"], &group["repaired"]["outcomes"], &group["final"]["outcomes"]],
        [&first, &first, &last]
    );
    assert_eq!((&group["retries"]["requests"], server.asked().len()), (&json!(10), 28));
    assert!(group["first"]["latency_ms"]["p95"].is_null(), "18 samples cannot support a 95th percentile");

    let rows = work.rows();
    let row = |name: &str| rows.iter().find(|row| row["case"] == format!("case-{name}")).unwrap();
    let answers = |name: &str| {
        json!(["syntax", "schema", "rules", "semantic"].map(|question| &row(name)["first"][question]))
    };
    assert_eq!(answers("prose"), json!([false, null, null, null]));
    assert_eq!(answers("off-schema"), json!([true, false, null, null]));
    assert_eq!(answers("out-of-range"), json!([true, true, false, false]));
    assert_eq!(
        (answers("cut"), &row("cut")["first"]["output"]),
        (json!([null, null, null, null]), &json!(RIGHT))
    );
    assert_eq!(row("fenced")["first"]["output"], format!("```json\n{RIGHT}\n```"));
    assert_eq!(row("fenced")["repaired"]["output"], RIGHT);
    let latency = |view: &str| row("hang")[view]["latency_ms"].as_f64().unwrap();
    assert!(latency("first") >= 2000.0 && latency("final") > latency("first"));
    assert_eq!(row("off-schema")["final"]["output_tokens"], 20);
}

#[test]
fn a_retry_shows_the_reply_and_its_error_and_a_lost_reply_is_asked_for_again() {
    let (server, work, _) = run_the_mix();
    let asked = server.asked();
    let both = |case: &str| -> [&Seen; 2] {
        asked.iter().filter(|seen| seen.case() == Some(case)).collect::<Vec<_>>().try_into().unwrap()
    };
    let [first, retry] = both("case-out-of-range");
    let [.., reply, error] = retry.messages() else { panic!() };
    assert!(retry.is_correction() && retry.messages().starts_with(first.messages()));
    assert_eq!(reply["content"], OUT_OF_RANGE);
    assert!(error["content"].as_str().unwrap().contains("within reach"));
    assert_ne!(first.body["options"]["seed"], retry.body["options"]["seed"]);
    let [first, retry] = both("case-http-500");
    assert_eq!(first.messages(), retry.messages());
    work.run("show latest case-out-of-range")
        .exits(0)
        .says("wrong, and breaks a rule")
        .says(OUT_OF_RANGE)
        .says("Attempt 2");
    work.run("report latest")
        .exits(0)
        .says("Silent wrong 1/18 6% (0-28)")
        .says("10 requests retried")
        .says("(n=18) with 6 failures");
}

#[test]
fn a_failure_is_followed_by_a_load_and_a_warm_up() {
    let server = Scripted::start(|seen, _| {
        if seen.case().is_some() {
            Answer::Http(500, "model runner has unexpectedly stopped")
        } else {
            Answer::right()
        }
    });
    let work = Workspace::new(&server.url);
    work.suite(["case-1", "case-2"]);
    work.run("run suite --model a --modes free --repeats 1 --attempts 1").exits(0);
    assert_eq!(crate::method::outline(&server), "load warm case load warm case unload");
}

#[test]
fn thinking_is_stored_apart_never_repaired_from_and_flagged_when_it_defies_the_setting() {
    let server =
        Scripted::start(
            |seen, _| if seen.is_constrained() { Answer::right() } else { Answer::Thinking(RIGHT, "") },
        );
    server.state().model("a").thinks = true;
    let work = Workspace::new(&server.url);
    work.suite(["case-1"]);
    let summary = work.json("run suite --model a --repeats 1 --attempts 1");
    let free = &summary["groups"][0];
    assert_eq!(
        (&free["repaired"]["outcomes"], &free["repaired"]["syntax"]["count"]),
        (&json!({"empty": 1}), &json!(0))
    );
    assert!(
        server
            .asked()
            .iter()
            .all(|seen| seen.body["think"] == true && seen.body["options"]["num_predict"] == 4096)
    );
    work.run("report latest")
        .says("0 of its 1 replies in constrained mode had thinking")
        .says("thinking in one mode and not in the other");
}

#[test]
fn an_endless_stream_and_absurd_replies_each_cost_one_classified_request() {
    let server = Scripted::start(|seen, _| match seen.case() {
        Some("case-endless") => Answer::Endless,
        Some("case-deep") => Answer::text("[".repeat(100_000) + &"]".repeat(100_000)),
        _ => Answer::text(r#"{"value":1e999999999,"unit":"mm"}"#),
    });
    let work = Workspace::new(&server.url);
    work.suite(["case-endless", "case-deep", "case-huge"]);
    let summary = work.json("run suite --model a --modes free --repeats 1 --attempts 1");
    let first = &summary["groups"][0]["first"];
    assert_eq!(
        (&first["outcomes"], &first["schema"]["count"]),
        (&json!({"answered": 2, "output_limit": 1}), &json!(0))
    );
}
