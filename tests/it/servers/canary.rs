//! Every run shows whether `constrained` constrains.

use serde_json::json;

use crate::support::workspace::doubts;
use crate::support::{Answer, Scripted, Workspace};

fn workspace(server: &Scripted) -> Workspace {
    let work = Workspace::new(&server.url);
    work.suite(["case-1", "case-2", "case-3"]);
    work
}

#[test]
fn each_candidate_is_asked_once_between_its_load_and_its_warm_up_and_not_again_on_resume() {
    let server = Scripted::always_right();
    let work = workspace(&server);
    work.run("run suite --model a --modes free").exits(0);
    assert!(server.state().canaries.is_empty());

    work.run("run suite --model a --model b").exits(0);
    std::fs::write(work.latest().unwrap().join("attempts.jsonl"), "").unwrap();
    let summary = work.json("resume latest");
    let (seen, canaries) = (server.seen(), server.state().canaries.clone());
    assert_eq!(canaries.len(), 2);
    assert!(canaries.iter().all(|&next| seen[next - 1].is_load() && seen[next].case().is_none()));
    let marks =
        Vec::from_iter(summary["groups"].as_array().unwrap().iter().map(|group| &group["constrains"]));
    assert_eq!(json!(marks), json!([null, null, "yes", "yes"]));
}

#[test]
fn a_server_that_ignores_schemas_is_marked_although_every_answer_is_right() {
    let server = Scripted::always_right();
    server.state().canary = Answer::text("Hello!");
    let work = workspace(&server);
    let summary = work.json("run suite --model a --modes constrained");
    assert_eq!(
        (&summary["groups"][0]["constrains"], doubts(&summary)),
        (&json!("no"), vec!["unconstrained"])
    );
    work.run("report latest").says("NOT CONSTRAINED");
}

#[test]
fn a_canary_that_fails_is_asked_again_in_each_visit_and_stays_unknown() {
    let server = Scripted::always_right();
    server.state().canary = Answer::Http(500, "no");
    let summary = workspace(&server).json("run suite --model a --modes constrained");
    assert_eq!((&summary["groups"][0]["constrains"], doubts(&summary)), (&json!("unknown"), vec!["canary"]));
    assert_eq!(server.state().canaries.len(), 3);
}

#[test]
fn a_server_that_drops_only_the_suites_schema_is_marked_too() {
    let server = Scripted::start(|_, _| Answer::text("Sure, here you are."));
    let summary = workspace(&server).json("run suite --model a --modes constrained --repeats 1");
    assert_eq!(
        (&summary["groups"][0]["constrains"], doubts(&summary)),
        (&json!("no"), vec!["unconstrained"])
    );
}

#[test]
fn a_keyword_that_got_through_is_named_in_the_table_and_the_json() {
    let server = Scripted::start(|seen, _| match seen.case() {
        Some("case-2") => Answer::text(r#"{"value":10,"unit":"miles"}"#),
        _ => Answer::right(),
    });
    let work = workspace(&server);
    let summary = work.json("run suite --model a");
    let through = [0, 1].map(|group| &summary["groups"][group]["got_through"]);
    assert_eq!(through, [&json!({}), &json!({"enum": 3})]);
    work.run("report latest").says("Got through 3 `enum`");
}
