//! OpenAI's API: outcomes, caches, options and keys.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::Workspace;
use crate::support::compatible::{Compatible, delta, events, finish, says, usage};
use crate::support::scripted::RIGHT;
use crate::support::workspace::{Finished, doubts};

const RUN: &str = "run suite --server openai --repeats 1 --attempts 1";
const KEY: &str = "sk-12/ab\"hunter2";

fn vllm() -> Value {
    json!({"id": "m", "owned_by": "vllm", "root": "org/m-awq", "max_model_len": 4096})
}

fn workspace(server: &Compatible, cases: &[&str]) -> Workspace {
    let work = Workspace::new(&server.url);
    work.suite(cases);
    work
}

#[test]
fn each_ending_has_the_outcome_that_it_has_on_ollama() {
    let expected = [
        ("case-right", "answered"),
        ("case-thinks", "answered"),
        ("case-no-done", "answered"),
        ("case-only-thinks", "empty"),
        ("case-refuses", "refusal"),
        ("case-filtered", "refusal"),
        ("case-limit", "output_limit"),
        ("case-fills-context", "context_overflow"),
        ("case-too-long", "context_overflow"),
        ("case-too-long-inside", "context_overflow"),
        ("case-bad-schema", "schema_rejected"),
        ("case-cut", "incomplete_stream"),
        ("case-no-reason", "incomplete_stream"),
        ("case-late-error", "server_error"),
    ];
    let server = Compatible::start(vllm(), |call| {
        let (right, thought) = (delta(json!({"content": RIGHT})), r#"{"value":1,"unit":"cm"}"#);
        let too_long = "This model's maximum context length is 4096 tokens.";
        match call.case().unwrap_or_default() {
            "case-thinks" => events(&[delta(json!({"reasoning": thought})), right, finish("stop")]),
            "case-no-done" => (200, format!("data: {right}\n\ndata: {}\n\n", finish("stop"))),
            "case-only-thinks" => events(&[delta(json!({"reasoning_content": RIGHT})), finish("stop")]),
            "case-refuses" => events(&[delta(json!({"refusal": "Not this."})), finish("stop")]),
            "case-filtered" => events(&[finish("content_filter")]),
            "case-limit" => events(&[delta(json!({"content": "{"})), finish("length"), usage(50, 1023)]),
            "case-fills-context" => events(&[finish("length"), usage(4090, 6)]),
            "case-too-long" => (400, json!({"object": "error", "message": too_long}).to_string()),
            "case-too-long-inside" => {
                (200, format!("event: error\ndata: {}\n\n", json!({"error": too_long})))
            }
            "case-bad-schema" => {
                (400, json!({"error": {"message": "Grammar error: no such format"}}).to_string())
            }
            "case-cut" => (200, format!("data: {right}\n\n")),
            "case-no-reason" => events(&[right]),
            "case-late-error" => {
                events(&[right, finish("stop"), json!({"error": {"message": "engine died"}})])
            }
            _ => says(RIGHT),
        }
    });
    let work = workspace(&server, &expected.map(|(case, _)| case));
    let summary = work.json(&format!("{RUN} --model m --modes constrained"));
    let rows = work.rows();
    for (case, outcome) in expected {
        let first = &rows.iter().find(|row| row["case"] == case).unwrap()["first"];
        assert_eq!(
            (&first["outcome"], first["semantic"] == true),
            (&json!(outcome), outcome == "answered"),
            "{case}"
        );
    }
    assert_eq!(summary["groups"][0]["speed"]["thought"], 2);
}

#[test]
fn vllm_gets_the_nested_schema_and_a_new_cache_salt_and_attests_no_weights() {
    let server = Compatible::start(vllm(), |_| says(RIGHT));
    let work = workspace(&server, &["case-1", "case-2"]);
    let summary = work.json(&format!("{RUN} --model m,top_k=5,think=false"));
    let asked: Vec<Value> =
        server.calls().into_iter().filter(|call| call.case().is_some()).map(|call| call.body).collect();
    assert_eq!(
        asked.iter().map(|body| body["cache_salt"].as_str().unwrap()).collect::<HashSet<_>>().len(),
        4
    );
    let constrained =
        asked.iter().filter(|body| body["response_format"]["json_schema"]["schema"].is_object());
    assert_eq!(constrained.count(), 2);
    assert_eq!(
        (&asked[0]["top_k"], &asked[0]["chat_template_kwargs"]),
        (&json!(5), &json!({"enable_thinking": false}))
    );
    let manifest = &summary["manifest"];
    assert_eq!(
        manifest["server"]["observed"],
        json!({"version": "0.11.0", "software": "vLLM", "prompt_cache": "off"})
    );
    assert_eq!(
        manifest["candidates"][0]["observed"],
        json!({"weights_hashed": false, "source": "org/m-awq", "context_limit": 4096, "context_fixed": true})
    );
    work.run("report latest").exits(0).says("weights unknown, context 4096");
    work.run(&format!("{RUN} --model m,context=8192")).exits(2).says("its server has 4096");
}

#[test]
fn a_server_that_does_not_name_itself_gets_every_precaution() {
    let server = Compatible::start(json!({"id": "m"}), |_| says(RIGHT));
    let work = workspace(&server, &["case-1"]);
    work.run(&format!("{RUN} --model m,top_k=5"))
        .exits(2)
        .says("`top_k` is not one that this server is known to read");
    work.run(&format!("{RUN} --model n")).exits(2).says("has no model `n`");
    work.run(&format!("{RUN} --model m --cold 1")).exits(2).says("no cold starts");
    assert!(doubts(&work.json(&format!("{RUN} --model m"))).contains(&"prompt_cache"));
    work.run("report latest").says("openai of unknown version").says("weights unknown, context unknown");
}

#[test]
fn a_prompt_whose_earlier_messages_are_silently_dropped_is_an_overflow() {
    let server = Compatible::start(json!({"id": "m"}), |call| {
        let words: Vec<usize> = call.texts().iter().map(|text| text.split_whitespace().count()).collect();
        let (all, last) = (words.iter().sum(), words[words.len() - 1]);
        let counted = if all > 2000 { last } else { all };
        events(&[delta(json!({"content": RIGHT})), finish("stop"), usage(counted, 1)])
    });
    let work = workspace(&server, &[]);
    let case = |id, words| json!({"id": id, "input": "word ".repeat(words)});
    work.write_lines("suite/cases.jsonl", [case("fits", 1000), case("cut", 1995), case("short", 1)]);
    let summary = work.json(&format!("{RUN} --model m --modes free"));
    assert_eq!(summary["groups"][0]["first"]["outcomes"], json!({"answered": 2, "context_overflow": 1}));
}

#[test]
fn a_key_goes_to_its_own_server_only_and_an_echo_of_it_is_never_stored_or_shown() {
    let echo = Compatible::start(vllm(), |call| match call.case() {
        Some("case-1") => (401, json!({"error": {"message": format!("bad key: {KEY}")}}).to_string()),
        Some("case-2") => (500, json!({"detail": KEY}).to_string().replace('/', "\\/")),
        Some("case-3") => events(&[json!({"error": format!("{}{KEY}", "x".repeat(1986))})]),
        Some(_) => events(&[delta(json!({"refusal": KEY})), finish("stop")]),
        None => says(RIGHT),
    });
    let other = Compatible::start(vllm(), |_| says(RIGHT));
    let work = workspace(&echo, &["case-1", "case-2", "case-3", "case-4"]);
    let mut command =
        work.command(&format!("{RUN} --modes free --model m --model other=m,url={}", other.url));
    let ran = Finished::of(command.env("JSONASSAY_API_KEY", KEY).spawn().unwrap()).exits(0);

    assert!(echo.calls().iter().all(|call| call.head.contains(&format!("authorization: Bearer {KEY}"))));
    assert!(other.calls().len() > 4 && other.calls().iter().all(|call| !call.head.contains("authorization")));
    let files =
        work.latest().unwrap().read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()));
    let everything = files.flatten().collect::<String>() + &ran.stdout + &ran.stderr;
    assert!(everything.contains("bad key: •••") && !everything.contains("sk-12"), "{everything}");
}

#[test]
fn a_manifest_from_elsewhere_cannot_send_a_variable_anywhere() {
    let server = Compatible::start(vllm(), |_| says(RIGHT));
    let work = workspace(&server, &["case-1"]);
    let table = format!("[server]\nkind = 'openai'\nurl = '{}'\napi_key_env = 'SECRET'\n", server.url);
    work.write("theirs.toml", &format!("{table}[[candidates]]\nmodel = 'm'\n"));
    let run = |arguments| Finished::of(work.command(arguments).env("SECRET", KEY).spawn().unwrap());
    run("freeze env.toml --like theirs.toml").exits(2).says("asks to send $SECRET to http://127.0.0.1");
    assert!(server.calls().is_empty());
    run("freeze env.toml --like theirs.toml --trust").exits(0);
    run("verify env.toml").exits(0);
    run("run suite --env env.toml --dry-run").exits(0).says("cache_salt");
    work.run("verify env.toml").exits(2).says("SECRET holds no API key");

    let moved = Compatible::start(vllm(), |_| says(RIGHT));
    work.write("env.toml", &work.read("env.toml").replace(&server.url, &moved.url));
    run("verify env.toml").exits(2).says("which you have not allowed");
    assert!(moved.calls().is_empty());
}
