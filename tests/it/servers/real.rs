//! Real servers, started by the tool or by the test.

use std::collections::HashSet;
use std::path::PathBuf;

use jsonassay::environment::{Candidate, Hashing, Manifest, ServerSpec, Stack};
use jsonassay::server::{Launch, Managed, Server, ServerKind};
use serde_json::{Value, json};

use super::managed::living;
use crate::support::Workspace;
use crate::support::real::{RealOllama, SMALL_MODEL, ollamas, setting, take_turn};
use crate::support::workspace::{doubts, eventually, signal};

const ONCE: &str = "--modes constrained --repeats 1 --attempts 1";

/// A short prompt, and a boolean for an answer. `extra` are further cases.
fn workspace(url: &str, extra: &[Value]) -> Workspace {
    let work = Workspace::new(url);
    work.write(
        "suite/suite.toml",
        "name = 's'\ncases = 'cases.jsonl'\ninstructions = 'Does the message name a colour?'\n",
    );
    let case = |id| json!({"id": id, "input": id, "schema": {"type": "boolean"}});
    work.write_lines("suite/cases.jsonl", ["red", "door"].map(case).into_iter().chain(extra.iter().cloned()));
    let programs =
        [("ollama", ollamas().pop().unwrap()), ("models", setting("JSONASSAY_TEST_MODELS").into())];
    let llama = std::env::var_os("JSONASSAY_TEST_LLAMA_SERVER").map(|path| ("llama-server", path.into()));
    std::fs::create_dir(work.path("bin")).unwrap();
    for (name, target) in programs.into_iter().chain(llama) {
        std::os::unix::fs::symlink(target, work.path("bin").join(name)).unwrap();
    }
    work
}

fn too_long(words: usize) -> Value {
    json!({"id": "too-long", "input": "one red door and ".repeat(words / 4), "schema": {"type": "boolean"}})
}

fn candidate() -> Candidate {
    Candidate { model: SMALL_MODEL.into(), context: Some(256), ..Candidate::default() }
}

#[test]
#[ignore = "needs a real Ollama and llama-server"]
fn one_run_holds_ollama_and_llama_server_with_the_same_weights() {
    let _turn = take_turn();
    let unanchored = json!({"id": "unanchored", "input": "a", "schema": {"type": "string", "pattern": "a"}});
    let work = workspace("", &[too_long(400), unanchored]);
    let model = |name, threads| {
        format!("--model {name}={SMALL_MODEL},context=256,max_tokens=32,binary=bin/{name},{threads}=1")
    };
    let summary = work.json(&format!(
        "run suite {} {} --models-dir bin/models {ONCE}",
        model("ollama", "num_thread"),
        model("llama-server", "threads")
    ));
    let [ollama, llama] = [0, 1].map(|index| &summary["manifest"]["candidates"][index]["observed"]);
    for fact in ["weights_sha256", "weights_hashed", "quantization", "architecture", "parameter_count"] {
        assert!(!ollama[fact].is_null() && ollama[fact] == llama[fact], "{fact}");
    }
    for group in summary["groups"].as_array().unwrap() {
        assert_eq!(
            group["first"]["outcomes"],
            json!({"answered": 2, "context_overflow": 1, "schema_rejected": 1})
        );
        assert_eq!((&group["first"]["schema"]["count"], &group["constrains"]), (&json!(2), &json!("yes")));
    }
}

#[tokio::test]
#[ignore = "needs a real llama-server"]
async fn a_running_llama_server_answers_as_itself_and_through_the_plain_api() {
    let work = workspace("", &[too_long(400)]);
    let launch = Launch {
        binary: setting("JSONASSAY_TEST_LLAMA_SERVER").into(),
        models_dir: Some(work.path("bin/models")),
        threads: Some(1),
        ..Launch::default()
    };
    let server = Managed::new(ServerKind::LlamaCpp, launch, &candidate().settings()).unwrap();
    let weights: PathBuf = server.inspect(SMALL_MODEL).await.unwrap().weights_path.unwrap();
    server.load(&candidate().settings()).await.unwrap();
    let turn = take_turn();
    let (name, url) = (weights.file_name().unwrap().display(), server.endpoint());
    let models = format!(
        "--model own={name},server=llama.cpp,url={url} --model plain={name},server=openai,url={url}/v1"
    );
    let summary = work.json(&format!("run suite {models} {ONCE}"));
    for (index, is_hashed) in [true, false].into_iter().enumerate() {
        let (group, frozen) = (&summary["groups"][index], &summary["manifest"]["candidates"][index]);
        assert_eq!(group["first"]["outcomes"], json!({"answered": 2, "context_overflow": 1}));
        assert_eq!(
            (&group["constrains"], &frozen["server"]["observed"]["prompt_cache"]),
            (&json!("yes"), &json!("off"))
        );
        assert_eq!(
            (frozen["observed"]["weights_sha256"].is_string(), &frozen["observed"]["context_limit"]),
            (is_hashed, &json!(256))
        );
    }
    work.run(&format!("run suite --server llama.cpp --url {url} --model qwen3"))
        .exits(2)
        .says("has no model");
    drop(turn);

    let spec = ServerSpec { kind: ServerKind::LlamaCpp, url: url.to_string(), ..ServerSpec::default() };
    let named = Candidate { model: name.to_string(), ..candidate() };
    let stack =
        Stack::freeze(Manifest::new(spec, vec![named.clone()]).unwrap(), Hashing::Skip).await.unwrap();
    let copy = stack.private_copy(0).await.unwrap();
    assert_eq!(copy.inspect(&named.model).await.unwrap().weights_path, Some(weights.clone()));
}

#[test]
#[ignore = "needs a real Ollama"]
fn ollamas_plain_api_answers_and_its_silent_cut_is_found() {
    let server = RealOllama::with_context(256);
    let work = workspace(&server.url, &[too_long(400)]);
    let summary = work.json(&format!("run suite --server openai --model {SMALL_MODEL},max_tokens=32 {ONCE}"));
    let group = &summary["groups"][0];
    assert_eq!(group["first"]["outcomes"], json!({"answered": 2, "context_overflow": 1}));
    assert_eq!((&group["first"]["schema"]["count"], &group["constrains"]), (&json!(2), &json!("yes")));
}

#[test]
#[ignore = "needs a real Ollama"]
fn a_schema_that_kills_a_managed_server_costs_only_its_own_case() {
    let _turn = take_turn();
    let work = workspace(
        "",
        &[json!({"id": "fatal", "input": "a", "schema": {"type": "string", "pattern": "^(?!x)a$"}})],
    );
    let summary = work.json(&format!(
        "run suite --model {SMALL_MODEL},context=256,num_thread=1 --binary bin/ollama --models-dir bin/models {ONCE}"
    ));
    assert_eq!(summary["groups"][0]["first"]["outcomes"], json!({"answered": 2, "server_error": 1}));
    assert!(doubts(&summary).contains(&"restarted"));
    assert!(std::fs::read_to_string(work.latest().unwrap().join("server-1.log")).unwrap().contains("SIG"));
}

#[test]
#[ignore = "needs a real Ollama"]
fn killing_the_tool_leaves_neither_the_server_nor_its_runner() {
    let _turn = take_turn();
    let work = workspace("", &[]);
    let mut child = work.spawn(&format!("run suite --model {SMALL_MODEL},context=256,num_thread=1 --binary bin/ollama --models-dir bin/models --repeats 999"));
    let events = || work.latest().and_then(|run| std::fs::read_to_string(run.join("events.jsonl")).ok());
    eventually(|| events().is_some_and(|text| text.contains("loaded")));
    let (all, mut family) = (living(), HashSet::from([child.id().to_string()]));
    for _generation in 0..2 {
        family.extend(Vec::from_iter(
            all.iter().filter(|(_, parent)| family.contains(parent)).map(|(id, _)| id.clone()),
        ));
    }
    signal("KILL", child.id());
    child.wait().unwrap();
    assert!(family.len() >= 4, "the tool, its watchdog, the server and its runner: {family:?}");
    eventually(|| living().iter().all(|(id, _)| !family.contains(id)));
}

#[tokio::test]
#[ignore = "needs a real Ollama"]
async fn a_private_copy_is_another_process_with_the_same_release_and_weights() {
    let original = RealOllama::newest();
    let manifest =
        Manifest::new(ServerSpec { url: original.url.clone(), ..ServerSpec::default() }, vec![candidate()]);
    let stack = Stack::freeze(manifest.unwrap(), Hashing::Skip).await.unwrap();
    let copy = stack.private_copy(0).await.unwrap();
    assert_ne!(copy.endpoint(), stack.server(0).endpoint());
    assert!(copy.load(&candidate().settings()).await.unwrap().is_some());
    assert!(!copy.managed().unwrap().revive().await.unwrap());
    assert!(stack.server(0).residents().await.unwrap().is_empty());
}
