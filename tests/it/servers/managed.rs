//! What may be started, with what, and that nothing is left. The program is a script that names a scripted server.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::workspace::{Finished, eventually};
use crate::support::{Answer, Scripted, Workspace};

pub const MANAGED: &str = "--model a --binary bin/ollama --models-dir models";

/// Each start writes a line to `starts`: the process, its child and its home.
pub fn workspace(server: &Scripted) -> Workspace {
    let work = Workspace::new("");
    work.suite(["case-1", "case-2"]);
    work.write("models/manifests/empty", "");
    let (starts, address) = (work.path("starts"), &server.url["http://".len()..]);
    let script = format!(
        "#!/bin/sh\nenv\nsleep 600 &\necho $$ $! \"$HOME\" >> {starts:?}\necho 'Listening on {address} (x)'\nwait\n"
    );
    // Written by a child, so that no other test's fork holds the file open for writing when it is executed.
    work.write("bin/source", &script);
    assert!(
        Command::new("cp")
            .args([work.path("bin/source"), work.path("bin/ollama")])
            .status()
            .unwrap()
            .success()
    );
    std::fs::set_permissions(work.path("bin/ollama"), PermissionsExt::from_mode(0o755)).unwrap();
    work
}

fn starts(work: &Workspace) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(work.path("starts")).unwrap_or_default();
    text.lines().map(|line| line.splitn(3, ' ').map(str::to_owned).collect()).collect()
}

/// The id and parent of every process that has not ended.
pub fn living() -> Vec<(String, String)> {
    let listed =
        Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "state="]).output().unwrap();
    let alive = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state] if !state.starts_with('Z') => Some((id.to_owned(), parent.to_owned())),
        _ => None,
    };
    String::from_utf8(listed.stdout).unwrap().lines().filter_map(alive).collect()
}

fn nothing_is_left(work: &Workspace) -> bool {
    let living = living();
    starts(work).iter().all(|start| {
        !living.iter().any(|(id, _)| start[..2].contains(id)) && !std::path::Path::new(&start[2]).exists()
    })
}

#[test]
fn the_server_gets_the_frozen_settings_and_none_of_the_users_and_its_log_is_kept() {
    let server = Scripted::always_right();
    let work = workspace(&server);
    let mut command = work.command(
        "run suite --model a,kv_cache=q8_0,parallel=2 --binary bin/ollama --models-dir models --format json",
    );
    command.envs([
        ("OLLAMA_NUM_PARALLEL", "9"),
        ("OLLAMA_DEBUG", "hunter2"),
        ("JSONASSAY_API_KEY", "hunter2"),
    ]);
    let summary = Finished::of(command.spawn().unwrap()).exits(0).json();
    let log = std::fs::read_to_string(work.latest().unwrap().join("server-1.log")).unwrap();
    for setting in ["NUM_PARALLEL=2", "KV_CACHE_TYPE=q8_0", "FLASH_ATTENTION=true", "NO_CLOUD=1", "NOPRUNE=1"]
    {
        assert!(log.contains(&format!("OLLAMA_{setting}\n")), "{log}");
    }
    assert!(!log.contains("hunter2"), "{log}");
    let frozen = &summary["manifest"]["server"];
    assert_eq!(frozen["observed"]["binary_sha256"], jsonassay::digest::sha256(work.read("bin/ollama")));
    assert_eq!(frozen["managed"]["kv_cache"], "q8_0");
    eventually(|| nothing_is_left(&work));
}

#[test]
fn a_binary_that_is_not_the_frozen_one_is_never_started() {
    let server = Scripted::always_right();
    let work = workspace(&server);
    work.run(&format!("freeze env.toml {MANAGED}")).exits(0);
    work.run("verify env.toml").exits(0);
    let before = starts(&work).len();
    work.write("bin/ollama", &(work.read("bin/ollama") + "# changed\n"));
    work.run("run suite --env env.toml").exits(3).says("server binary frozen");
    std::fs::remove_file(work.path("bin/ollama")).unwrap();
    work.run("verify env.toml").exits(3).says("there is no program at");
    assert_eq!(starts(&work).len(), before);
}

#[test]
fn a_dry_run_and_reading_a_run_start_nothing_and_someone_elses_run_needs_trust() {
    let server = Scripted::always_right();
    let work = workspace(&server);
    work.run(&format!("run suite {MANAGED} --dry-run")).exits(0).says("bin/ollama would be");
    assert!(starts(&work).is_empty());
    work.run(&format!("run suite {MANAGED} --repeats 1")).exits(0);
    let before = starts(&work).len();
    work.run("run --baseline latest --refreeze --dry-run").exits(0);

    // As on a machine that the run was copied to.
    std::fs::remove_dir_all(work.path("state")).unwrap();
    for reading in ["report latest", "show latest case-1", "history", "resume latest"] {
        work.run(reading).exits(0);
    }
    std::fs::write(work.latest().unwrap().join("attempts.jsonl"), "").unwrap();
    for starting in ["resume latest", "run --baseline latest", "run --baseline latest --refreeze"] {
        work.run(starting).exits(2);
    }
    work.run("resume latest").says("asks to start the program").says("--trust");
    assert_eq!(starts(&work).len(), before);
    work.run("resume latest --trust").exits(0);
    assert!(work.latest().unwrap().join("server-2.log").exists());
    work.run("run --baseline latest").exits(4);
}

#[test]
fn no_process_and_no_folder_is_left_after_any_signal() {
    // USR1 stands for the signals without a handler. HUP would be ignored when the tests run under `nohup`.
    for name in ["KILL", "TERM", "USR1"] {
        let server = Scripted::start(|_, _| Answer::Hang);
        let work = workspace(&server);
        let mut child = work.spawn(&format!("run suite {MANAGED}"));
        eventually(|| server.seen().iter().any(|seen| !seen.messages().is_empty()));
        assert!(!nothing_is_left(&work));
        crate::support::workspace::signal(name, child.id());
        child.wait().unwrap();
        eventually(|| nothing_is_left(&work));
    }
}

#[test]
fn a_server_that_a_schema_sends_into_a_loop_is_restarted_after_each_timeout() {
    let server =
        Scripted::start(|seen, _| if seen.is_constrained() { Answer::Hang } else { Answer::right() });
    let work = workspace(&server);
    work.write_lines(
        "suite/cases.jsonl",
        [serde_json::json!({"id": "a", "input": "a", "schema": {"pattern": "^a]$"}})],
    );
    work.write("suite/suite.toml", "name = 's'\ncases = 'cases.jsonl'\ninstructions = 'Answer.'\n");
    work.run(&format!("run suite {MANAGED} --modes constrained --repeats 1 --attempts 1 --timeout 1s"))
        .exits(0)
        .says("1 timeout");
    // To freeze, to run, after the warm-up and after the case.
    assert_eq!(starts(&work).len(), 4);
}

#[test]
fn a_program_that_is_no_server_fails_with_the_end_of_its_log() {
    let work = Workspace::new("");
    work.write("models/manifests/empty", "");
    work.run("freeze env.toml --model a --binary cat --models-dir models")
        .exits(5)
        .says("cat did not start")
        .says("serve");
    work.run("freeze env.toml --model a --binary cat --models-dir typo").exits(2).says("no Ollama models in");
    assert!(!work.path("typo").exists());
}
