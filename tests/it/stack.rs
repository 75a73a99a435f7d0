//! Freezing a stack, and refusing one that has drifted or cannot be measured.

use jsonassay::digest::sha256;
use serde_json::json;

use crate::support::scripted::State;
use crate::support::workspace::doubts;
use crate::support::{Answer, Scripted, Workspace};

fn frozen(server: &Scripted) -> Workspace {
    let work = Workspace::new(&server.url);
    work.suite(["case-1", "case-2", "case-3"]);
    work.run("freeze env.toml --model fast=a,temperature=0 --model b,context=2048").exits(0);
    work
}

#[test]
fn a_manifest_keeps_what_was_chosen_apart_and_like_renews_only_the_rest() {
    let server = Scripted::always_right();
    let work = frozen(&server);
    work.run("verify env.toml").exits(0).says("unknown hardware");
    server.state().version = "0.25.0";
    work.run("freeze new.toml --like env.toml").exits(0);
    assert_eq!(work.read("new.toml"), work.read("env.toml").replace("0.24.0", "0.25.0"));
    let manifest: toml::Table = work.read("env.toml").parse().unwrap();
    let fast = &manifest["candidates"][0];
    assert_eq!((fast["context"].as_integer(), fast["max_tokens"].as_integer()), (Some(8192), Some(1024)));
    assert_eq!(fast["observed"]["weights_sha256"].as_str(), Some(&*sha256("a")));
    assert!(server.seen().is_empty(), "freezing loads nothing");
}

#[test]
fn freezing_over_a_file_loses_nothing() {
    let server = Scripted::always_right();
    let work = frozen(&server);
    let earlier = work.read("env.toml");
    work.run("freeze env.toml --model c").exits(0);
    assert_eq!(work.read("env.toml.1"), earlier);
    work.run("freeze suite/suite.toml --model c").exits(2).says("is not a manifest");
}

#[test]
fn drift_exits_3_names_both_values_and_sends_nothing() {
    type Change = fn(&mut State);
    let changes: [(Change, String); 4] = [
        (|state| state.version = "0.25.0", "server version frozen 0.24.0, found 0.25.0".into()),
        (
            |state| state.model("a").weights = sha256("x"),
            format!("fast weights frozen {}, found {}", sha256("a"), sha256("x")),
        ),
        (|state| state.model("b").template = "other", "b template frozen".into()),
        (|state| _ = state.models.remove("b:latest"), "has no model `b`".into()),
    ];
    for (change, words) in changes {
        let server = Scripted::always_right();
        let work = frozen(&server);
        change(&mut server.state());
        work.run("verify env.toml").exits(3).says(&words).says("help:");
        work.run("run suite --env env.toml").exits(3).says(&words);
        assert!(server.seen().is_empty() && work.latest().is_none());
    }
}

#[test]
fn readable_weights_are_hashed_and_not_taken_on_the_servers_word() {
    let server = Scripted::always_right();
    let work = Workspace::new(&server.url);
    let blob = format!("blobs/sha256-{}", sha256("a"));
    work.write(&blob, "a");
    server.state().model("a").blob_folder = work.path("blobs").display().to_string();
    work.run("freeze env.toml --model a").exits(0);
    assert!(work.read("env.toml").contains("weights_hashed = true"));
    work.write(&blob, "tampered");
    work.run("verify env.toml").exits(3).says(&sha256("tampered"));
}

#[test]
fn no_answer_from_a_tag_that_was_pointed_elsewhere_is_credited() {
    let server = Scripted::start(|_, state| {
        if state.seen.iter().filter(|seen| seen.case().is_some()).count() == 5 {
            state.model("a").weights = sha256("other");
        }
        if state.model("a").weights == sha256("a") {
            Answer::right()
        } else {
            Answer::text("from other weights")
        }
    });
    let work = frozen(&server);
    let run = work
        .run("run suite --env env.toml --candidate fast --modes free --attempts 1 --format json")
        .exits(3)
        .says(&sha256("other"));
    let summary = run.json();
    assert_eq!((&summary["status"], &summary["groups"][0]["requests"]), (&json!("incomplete"), &json!(3)));
    assert!(doubts(&summary).contains(&"drift"));
    work.run("resume latest").exits(3);

    server.state().model("a").weights = sha256("a");
    let semantic = &work.json("resume latest")["groups"][0]["first"]["semantic"];
    assert_eq!((&semantic["count"], &semantic["of"]), (&json!(9), &json!(9)));
}

#[test]
fn each_mistake_gets_its_remedy_before_any_model_is_loaded() {
    let server = Scripted::always_right();
    server.state().model("c").remote_host = Some("https://example.com");
    let work = frozen(&server);
    work.write("misspelt.toml", &work.read("env.toml").replace("max_tokens", "max_token"));
    work.write("malformed.toml", "[server]\nurl = http://x\n");
    work.write("unfrozen.toml", "[[candidates]]\nmodel = \"a\"\n");
    for (flags, words) in [
        ("--model a:lastest", "did you mean `a:latest`?"),
        ("--model a,temprature=0", "did you mean `temperature`?"),
        ("--model a,num_ctx=9", "use `context`"),
        ("--model a,temperature=hot", "make it a number"),
        ("--model a,context=99999", "set context=16384 or less"),
        ("--model a,think=true", "remove `think`"),
        ("--model a,prompt=terse", "terse"),
        ("--model a --model a", "give each a name"),
        ("--model c", "cloud model"),
        ("--model a --timeout 5", "with its unit"),
        ("--model a --family x", "has no family `x`"),
        ("--env misspelt.toml", "did you mean `max_tokens`?"),
        ("--env malformed.toml", "malformed.toml:2"),
        ("--env unfrozen.toml", "jsonassay freeze unfrozen.toml --like unfrozen.toml"),
        ("--env env.toml --candidate fest", "did you mean `fast`?"),
        ("", "--model"),
    ] {
        work.run(&format!("run suite {flags}")).exits(2).says(words).says("help:");
    }
    server.state().down_for = u32::MAX;
    work.run("run suite --model a").exits(5).says("ollama serve");
    assert!(server.seen().is_empty() && work.latest().is_none());
}

#[test]
fn a_schema_that_kills_the_server_is_sent_only_with_leave() {
    let server = Scripted::always_right();
    let work = Workspace::new(&server.url);
    work.suite(["case-1"]);
    work.write(
        "suite/schema.json",
        &work.read("suite/schema.json").replace(r#""enum""#, r#""pattern": "^(?!x)..$", "enum""#),
    );
    work.run("run suite --model a")
        .exits(2)
        .says("/properties/unit/pattern")
        .says("^(?!x)..$")
        .says("--allow-crash");
    assert!(server.seen().is_empty());
    work.run("run suite --model a --modes free").exits(0);
    work.run("run suite --model a --allow-crash").exits(0);
}

#[test]
fn documents_go_to_the_named_server_alone_and_credentials_are_never_kept() {
    let elsewhere = Scripted::always_right();
    let target = format!("{}/api/chat", elsewhere.url);
    let server = Scripted::start(move |_, _| Answer::Redirect(target.clone()));
    let work = Workspace::new(&server.url.replace("//", "//team:hunter2@"));
    work.suite(["case-1"]);
    let mut command = work.command("run suite --model a --repeats 1");
    command
        .envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &elsewhere.url)))
        .env_remove("NO_PROXY")
        .env_remove("no_proxy");
    let run =
        crate::support::workspace::Finished::of(command.spawn().unwrap()).exits(0).says("1 server_error");
    assert!(elsewhere.seen().is_empty() && !server.asked().is_empty());
    let files = std::fs::read_dir(work.latest().unwrap())
        .unwrap()
        .filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    assert!(files.chain([run.stdout, run.stderr]).all(|text| !text.contains("hunter2")));
}
