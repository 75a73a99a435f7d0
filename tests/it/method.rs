//! The rules of a fair measurement, as the server sees them.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::scripted::Seen;
use crate::support::workspace::doubts;
use crate::support::{Answer, Scripted, Workspace};

/// What the server was asked to do, in order. Requests that are neither a case nor a warm-up are left out.
pub fn outline(server: &Scripted) -> String {
    let step = |seen: &Seen| match seen {
        _ if seen.is_unload() => Some("unload"),
        _ if seen.is_load() => Some("load"),
        _ if seen.case().is_some() => Some("case"),
        _ => (seen.messages().len() > 2).then_some("warm"),
    };
    server.seen().iter().filter_map(step).collect::<Vec<_>>().join(" ")
}

fn prepared(cases: usize) -> (Scripted, Workspace) {
    let server = Scripted::always_right();
    let work = Workspace::new(&server.url);
    work.suite((1..=cases).map(|number| format!("case-{number}")));
    (server, work)
}

fn asked_by(arguments: &str) -> Vec<Seen> {
    let (server, work) = prepared(8);
    work.run(arguments).exits(0);
    server.asked()
}

#[test]
fn the_modes_get_identical_requests_but_for_the_schema() {
    let asked = asked_by("run suite --model a,temperature=0 --repeats 1");
    let (constrained, free): (Vec<_>, Vec<_>) = asked.into_iter().partition(Seen::is_constrained);
    assert_eq!(free.len(), 8);
    for (mut constrained, free) in constrained.into_iter().zip(free) {
        let schema = constrained.body.as_object_mut().unwrap().shift_remove("format").unwrap();
        assert_eq!(constrained.body, free.body);
        assert!(free.messages()[0]["content"].as_str().unwrap().contains(&schema.to_string()));
        assert_eq!(Vec::from_iter(schema["properties"].as_object().unwrap().keys()), ["value", "unit"]);
    }
}

#[test]
fn every_request_forbids_truncation_and_carries_only_the_listed_options() {
    let (server, work) = prepared(1);
    work.run("run suite --model a,temperature=0.5 --repeats 1").exits(0);
    for Seen { body } in server.seen().into_iter().filter(|seen| !seen.is_unload()) {
        assert_eq!(
            (&body["truncate"], &body["shift"], &body["options"]["num_ctx"]),
            (&json!(false), &json!(false), &json!(8192))
        );
    }
    let options = &server.asked()[0].body["options"];
    assert_eq!(
        Vec::from_iter(options.as_object().unwrap().keys()),
        ["num_ctx", "num_predict", "seed", "temperature"]
    );
}

#[test]
fn the_answer_key_never_reaches_a_prompt() {
    let server = Scripted::start(|_, _| Answer::text("{}"));
    let work = Workspace::new(&server.url);
    work.suite(["case-1"]);
    work.write_lines(
        "suite/cases.jsonl",
        [json!({"id": "1", "input": "case-1", "expected": {"value": 137, "unit": "mm"}, "why": "137"})],
    );
    work.run("run suite --model a --repeats 1 --attempts 3").exits(0);
    assert_eq!(server.asked().len(), 6);
    assert!(server.seen().iter().all(|seen| !seen.body["messages"].to_string().contains("137")));
}

#[test]
fn a_seed_replays_the_run_and_another_seed_changes_its_order() {
    let bodies = |seed| {
        asked_by(&format!("run suite --model a --model b --seed {seed}"))
            .into_iter()
            .map(|seen| seen.body)
            .collect::<Vec<_>>()
    };
    let order =
        |bodies: Vec<Value>| bodies.into_iter().map(|body| body["messages"].clone()).collect::<Vec<_>>();
    assert_eq!(bodies(1), bodies(1));
    assert_ne!(order(bodies(1)), order(bodies(2)));
}

#[test]
fn candidates_take_turns_going_first_and_share_each_rounds_order_and_seeds() {
    let asked = asked_by("run suite --model a --model b --model c --repeats 3 --seed 5");
    let rounds: Vec<&[Seen]> = asked.chunks(3 * 2 * 8).collect();
    assert_eq!(rounds.iter().map(|round| round[0].model()).collect::<HashSet<_>>().len(), 3);
    let draws = |batch: &[Seen]| {
        batch
            .iter()
            .map(|seen| format!("{:?} {}", seen.case(), seen.body["options"]["seed"]))
            .collect::<Vec<_>>()
    };
    for round in &rounds {
        assert!(round.chunks(8).all(|batch| draws(batch) == draws(&round[..8])));
        assert!(round.chunks(16).all(|visit| visit.iter().all(|seen| seen.model() == visit[0].model())));
    }
    let cases =
        |round: &[Seen]| round[..8].iter().map(|seen| seen.case().unwrap().to_owned()).collect::<Vec<_>>();
    assert_ne!(cases(rounds[0]), cases(rounds[1]));
    assert_eq!(
        asked.iter().map(|seen| seen.body["options"]["seed"].to_string()).collect::<HashSet<_>>().len(),
        3 * 8
    );
    let opens_a_visit = |constrained| {
        asked
            .chunks(16)
            .filter(|visit| visit[0].model() == "a" && visit[0].is_constrained() == constrained)
            .count()
    };
    assert!(opens_a_visit(true) > 0 && opens_a_visit(false) > 0);
}

#[test]
fn a_warm_up_evicts_the_other_modes_prompts_and_only_otherwise_is_the_model_reloaded() {
    for (version, flags, expected) in [
        ("0.24.0", "", "load warm case warm case unload"),
        ("0.24.0", "--warmup 0", "load case unload load case unload"),
        ("0.24.0", "--concurrency 2", "load warm warm case unload load warm warm case unload"),
        ("0.30.0", "", "load warm case unload load warm case unload"),
    ] {
        let (server, work) = prepared(1);
        server.state().version = version;
        work.run(&format!("run suite --model a --repeats 1 {flags}")).exits(0);
        assert_eq!(outline(&server), expected, "{version} {flags}");
    }
}

#[test]
fn a_model_that_was_left_loaded_starts_with_an_empty_cache() {
    let (server, work) = prepared(1);
    server.state().loaded.push("a:latest".into());
    work.run("run suite --model a --repeats 1 --modes free").exits(0);
    assert_eq!(outline(&server), "unload load warm case unload");
}

#[test]
fn two_cases_with_one_input_are_kept_apart_by_a_warm_up() {
    let (server, work) = prepared(1);
    work.write_lines("suite/cases.jsonl", ["1", "2"].map(|id| json!({"id": id, "input": "case-same"})));
    work.run("run suite --model a --repeats 1 --modes free").exits(0);
    assert_eq!(outline(&server), "load warm case warm case unload");
}

#[test]
fn cold_starts_are_unloaded_first_and_form_a_group_of_their_own() {
    let (server, work) = prepared(1);
    let summary = work.json("run suite --model a --repeats 1 --modes free --cold 2");
    assert_eq!(outline(&server), "load warm case unload case unload case unload");
    let groups =
        summary["groups"].as_array().unwrap().iter().map(|group| json!([group["cold"], group["requests"]]));
    assert_eq!(json!(Vec::from_iter(groups)), json!([[false, 1], [true, 2]]));
}

#[test]
fn another_loaded_model_and_a_move_off_the_gpu_are_reported_and_the_model_is_left_alone() {
    let server = Scripted::start(|seen, state| {
        state.gpu_bytes = if seen.case().is_some() { 1000 } else { state.gpu_bytes };
        Answer::right()
    });
    server.state().gpu_bytes = 2000;
    server.state().loaded.push("b:latest".into());
    let work = Workspace::new(&server.url);
    work.suite(["case-1"]);
    let summary = work.json("run suite --model a --repeats 1 --modes free");
    assert!(doubts(&summary).contains(&"interference") && doubts(&summary).contains(&"placement"));
    assert_eq!(server.state().loaded, ["b:latest"]);
}

#[test]
fn development_cases_stay_out_unless_asked_for_and_splits_are_reported_apart() {
    let (_server, work) = prepared(1);
    work.write_lines(
        "suite/cases.jsonl",
        ["dev", "eval", "regression"].map(|split| json!({"id": split, "input": split, "split": split})),
    );
    let splits = |flags: &str| {
        let summary = work.json(&format!("run suite --model a --repeats 1 --modes free {flags}"));
        assert!(summary["groups"][0]["first"]["semantic"].is_null(), "there are no keys");
        json!(Vec::from_iter(summary["groups"].as_array().unwrap().iter().map(|group| &group["split"])))
    };
    assert_eq!((splits(""), splits("--split dev")), (json!(["eval", "regression"]), json!(["dev"])));
}

#[test]
fn repeats_that_agree_do_not_narrow_an_interval() {
    let (_server, work) = prepared(8);
    let low = |repeats| {
        work.json(&format!("run suite --model a --modes free --repeats {repeats}"))["groups"][0]["first"]["semantic"]["low"].clone()
    };
    assert_eq!(low(1), low(4));
}

#[test]
fn a_dry_run_prints_the_first_request_as_it_is_later_sent_and_sends_nothing() {
    let (server, work) = prepared(8);
    let dry = work.run("run suite --model a --model b --seed 3 --dry-run").exits(0).says("96 requests");
    assert!(server.seen().is_empty() && work.latest().is_none());
    work.run("run suite --model a --model b --seed 3").exits(0);
    assert_eq!(dry.stdout.lines().next().unwrap(), server.asked()[0].body.to_string());
}
