//! Against real Ollama releases and a real model. `scripts/test.sh` installs them, and includes these tests.

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::real::{RealOllama, SMALL_MODEL, ollamas};
use crate::support::workspace::{Finished, doubts, eventually};

fn outcome_of(rows: &[Value], case: &str) -> Value {
    let first = &rows.iter().find(|row| row["case"] == case).unwrap()["first"];
    json!([first["outcome"], first["syntax"]])
}

#[test]
#[ignore = "needs a real Ollama"]
fn on_every_release_a_long_case_overflows_and_eighty_equal_digits_break_the_stream() {
    for binary in ollamas() {
        let server = RealOllama::start(binary.clone());
        let work = Workspace::new(&server.url);
        let suite = "name = 's'\ncases = 'cases.jsonl'\ninstructions = 'Say whether the message names a colour. Answer true if it does, and false if it does not.'\n";
        work.write("suite/suite.toml", suite);
        let case = |id, words: usize| json!({"id": id, "input": "one red door and ".repeat(words / 4), "schema": {"type": "boolean"}, "expected": true});
        let digits = json!({"id": "digits", "input": "Say it.", "schema": {"const": "7".repeat(80)}});
        // The middle case fits alone and not with the instructions, which old releases then drop without a word.
        work.write_lines(
            "suite/cases.jsonl",
            [case("fits", 160), case("too-long", 212), case("far-too-long", 1200), digits],
        );
        work.run(&format!("run suite --model {SMALL_MODEL},num_thread=1,context=256,max_tokens=100,temperature=0 --modes constrained --repeats 1 --attempts 1")).exits(0);
        let rows = work.rows();
        assert_eq!(outcome_of(&rows, "fits"), json!(["answered", true]), "{binary:?}");
        assert_eq!(outcome_of(&rows, "too-long"), json!(["context_overflow", null]), "{binary:?}");
        assert_eq!(outcome_of(&rows, "far-too-long"), json!(["context_overflow", null]), "{binary:?}");
        assert_eq!(outcome_of(&rows, "digits"), json!(["incomplete_stream", null]), "{binary:?}");
    }
}

#[test]
#[ignore = "needs a real Ollama"]
fn the_main_job_runs_from_a_frozen_manifest() {
    let server = RealOllama::newest();
    let work = Workspace::new(&server.url);
    work.run(&format!("freeze env.toml --model {SMALL_MODEL},num_thread=1,temperature=0,max_tokens=48"))
        .exits(0)
        .says("Q8_0");
    let manifest = work.read("env.toml");
    assert!(manifest.contains("weights_hashed = true") && manifest.contains("\ncpu = "), "{manifest}");
    let summary = work.json("run displacement --env env.toml --repeats 1 --limit 4");
    let constrained = &summary["groups"][1];
    assert_eq!(
        (&summary["status"], &constrained["first"]["schema"]["count"]),
        (&json!("complete"), &json!(4))
    );
    assert!(
        constrained["speed"]["prefill_ms"]["p50"].is_number()
            && constrained["speed"]["first_token_ms"]["p50"].is_number()
    );
    work.run("show latest plain-mm")
        .exits(0)
        .says("Move it 10 mm.")
        .says("constrained mode, repeat 1 Attempt 1");

    work.write("env.toml", &manifest.replace("\ncpu = \"", "\ncpu = \"Another "));
    work.run("verify env.toml").exits(3).says("CPU frozen Another");
}

#[test]
#[ignore = "needs a real Ollama"]
fn a_server_that_is_killed_and_restarted_changes_no_count() {
    let mut server = RealOllama::newest();
    let work = Workspace::new(&server.url);
    let child = work.spawn(&format!("run displacement --model {SMALL_MODEL},num_thread=1 --modes constrained --repeats 1 --attempts 1 --limit 12 --format json"));
    let attempts = || {
        work.latest()
            .and_then(|run| std::fs::read_to_string(run.join("attempts.jsonl")).ok())
            .unwrap_or_default()
            .lines()
            .count()
    };
    eventually(|| attempts() >= 2);
    server.kill();
    std::thread::sleep(std::time::Duration::from_secs(1));
    server.restart();
    let summary = Finished::of(child).exits(0).json();
    let first = &summary["groups"][0]["first"];
    assert_eq!(
        (&first["outcomes"], &first["schema"]["count"], attempts()),
        (&json!({"answered": 12}), &json!(12), 12)
    );
    assert!(doubts(&summary).contains(&"waited"));
}
