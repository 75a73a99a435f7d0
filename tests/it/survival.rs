//! Nothing is lost: interrupts, kills, torn lines, a full disk, and a server that goes away.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::workspace::{Finished, doubts, eventually};
use crate::support::{Answer, Scripted, Workspace};

/// Replies that follow from the request alone, with many retries among them.
fn by_seed(delay: Duration) -> Scripted {
    Scripted::start(move |seen, _| {
        let draw = seen.body["options"]["seed"].as_u64().unwrap() + seen.messages().len() as u64;
        let answer = match draw % 4 {
            0 => Answer::text("no JSON here"),
            1 => Answer::Cut("{"),
            _ => Answer::text(json!({"value": draw % 20, "unit": "cm"})),
        };
        Answer::After(delay, Box::new(answer))
    })
}

fn workspace(server: &Scripted, cases: usize) -> Workspace {
    let work = Workspace::new(&server.url);
    work.suite((1..=cases).map(|number| format!("case-{number}")));
    work
}

fn untimed_rows(work: &Workspace) -> Vec<Value> {
    let mut rows = work.rows();
    rows.iter_mut().for_each(|row| {
        ["first", "repaired", "final"].iter().for_each(|view| row[view]["latency_ms"] = Value::Null)
    });
    rows
}

fn undisturbed(arguments: &str, cases: usize) -> Vec<Value> {
    let server = by_seed(Duration::ZERO);
    let work = workspace(&server, cases);
    work.run(arguments).exits(0);
    untimed_rows(&work)
}

fn attempts_file(work: &Workspace) -> std::path::PathBuf {
    work.latest().unwrap().join("attempts.jsonl")
}

#[test]
fn after_a_hundred_kills_the_rows_are_those_of_an_undisturbed_run() {
    const RUN: &str = "run suite --model a --model b --repeats 3 --attempts 3 --seed 11";
    let server = by_seed(Duration::from_millis(1));
    let (work, mut random) = (workspace(&server, 40), ChaCha8Rng::seed_from_u64(1));
    let mut kills = 0;
    while kills < 100 {
        let moment = server.state().seen.len() + random.random_range(1..9);
        let mut child = work.spawn(if kills == 0 { RUN } else { "resume latest" });
        eventually(|| server.state().seen.len() >= moment);
        std::thread::sleep(Duration::from_micros(random.random_range(0..2000)));
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success(), "the run ended after only {kills} kills");
        kills += 1;
    }
    assert!(doubts(&work.json("resume latest")).contains(&"resumed"));
    let rows = untimed_rows(&work);
    assert_eq!(rows, undisturbed(RUN, 40));
    let attempts: u64 = rows.iter().map(|row| row["attempts"].as_u64().unwrap()).sum();
    assert_eq!(std::fs::read_to_string(attempts_file(&work)).unwrap().lines().count() as u64, attempts);
    assert!(server.asked().len() as u64 <= attempts + kills, "only an attempt in flight is sent again");
}

#[test]
fn a_torn_last_line_is_asked_again_and_a_damaged_earlier_one_is_named() {
    const RUN: &str = "run suite --model a --repeats 1 --seed 2";
    let server = by_seed(Duration::ZERO);
    let work = workspace(&server, 6);
    work.run(RUN).exits(0);
    let whole = std::fs::read(attempts_file(&work)).unwrap();
    std::fs::write(attempts_file(&work), [&whole[..whole.len() / 2], &[0; 64]].concat()).unwrap();
    work.run("report latest").says("The run is incomplete");
    work.run("resume latest").exits(0);
    assert_eq!(untimed_rows(&work), undisturbed(RUN, 6));

    std::fs::write(attempts_file(&work), &whole[1..]).unwrap();
    work.run("report latest").exits(2).says("attempts.jsonl:1: the line is damaged");
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_exits_5_and_the_run_resumes() {
    const RUN: &str = "run suite --model a --repeats 3 --seed 4";
    let server = by_seed(Duration::ZERO);
    let work = workspace(&server, 30);
    // A limit on the size of a file fails a write half-way, as a full disk does.
    let limited = format!("trap '' XFSZ; ulimit -f 48; exec \"$0\" {RUN}");
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", &limited, env!("CARGO_BIN_EXE_jsonassay")])
        .current_dir(work.path(""))
        .env("OLLAMA_HOST", &server.url);
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(5), "{}", String::from_utf8_lossy(&output.stderr));
    work.run("resume latest").exits(0);
    assert_eq!(untimed_rows(&work), undisturbed(RUN, 30));
}

/// A server that hangs on the second case until it is released.
fn stuck() -> (Scripted, Arc<AtomicBool>) {
    let released = Arc::new(AtomicBool::new(false));
    let is_released = Arc::clone(&released);
    let server = Scripted::start(move |seen, state| {
        let is_second =
            seen.case().is_some() && state.seen.iter().filter(|seen| seen.case().is_some()).count() > 1;
        if is_second && !is_released.load(Ordering::SeqCst) { Answer::Hang } else { Answer::right() }
    });
    (server, released)
}

#[cfg(unix)]
#[test]
fn a_signal_exits_130_with_the_model_unloaded_and_nobody_else_may_write_meanwhile() {
    for name in ["INT", "TERM"] {
        let (server, released) = stuck();
        let work = workspace(&server, 3);
        let child = work.spawn("run suite --model a --modes free --repeats 1");
        eventually(|| server.asked().len() == 2);
        work.run("resume latest").exits(2).says("another process is writing");
        crate::support::workspace::signal(name, child.id());
        Finished::of(child).exits(130).says("1 of 3 requests are done").says("jsonassay resume");
        assert!(server.state().loaded.is_empty());
        released.store(true, Ordering::SeqCst);
        assert_eq!(work.json("resume latest")["groups"][0]["first"]["semantic"]["count"], 3);
    }
}

#[test]
fn max_time_stops_a_run_resumably() {
    let (server, released) = stuck();
    let work = workspace(&server, 3);
    work.run("run suite --model a --modes free --repeats 1 --max-time 300ms").exits(4).says("--max-time");
    released.store(true, Ordering::SeqCst);
    assert_eq!(work.json("resume latest")["status"], "complete");
}

#[test]
fn an_outage_costs_no_attempt_and_only_a_case_that_kills_the_server_twice_is_a_failure() {
    let server = Scripted::start(|seen, state| {
        let times = state.seen.iter().filter(|earlier| earlier.case() == seen.case()).count();
        if matches!((seen.case(), times), (Some("case-1"), 1) | (Some("case-2"), _)) {
            state.down_for = 4;
            return Answer::Drop;
        }
        Answer::right()
    });
    let work = workspace(&server, 3);
    let summary = work.json("run suite --model a --modes free --repeats 1 --attempts 1");
    assert_eq!(summary["groups"][0]["first"]["outcomes"], json!({"answered": 2, "server_error": 1}));
    assert!(doubts(&summary).contains(&"outage"));
    assert_eq!(server.asked().len(), 5);
}

#[test]
fn a_server_that_stays_away_exits_5_and_one_that_returns_changed_exits_3() {
    for (down_for, code) in [(u32::MAX, 5), (2, 3)] {
        let server = Scripted::start(move |seen, state| {
            if seen.case().is_some() && state.seen.iter().filter(|seen| seen.case().is_some()).count() == 2 {
                (state.down_for, state.version) = (down_for, "0.25.0");
                return Answer::Drop;
            }
            Answer::right()
        });
        let work = workspace(&server, 3);
        work.run("run suite --model a --modes free --repeats 1 --wait-server 1s")
            .exits(code)
            .says("jsonassay resume");
        server.state().down_for = 0;
        server.state().version = "0.24.0";
        assert_eq!(work.json("resume latest")["groups"][0]["first"]["outcomes"], json!({"answered": 3}));
    }
}

#[test]
fn two_runs_on_one_server_take_turns() {
    let (server, released) = stuck();
    let work = workspace(&server, 3);
    let mut first = work.spawn("run suite --model a --modes free --repeats 1");
    eventually(|| server.asked().len() == 2);
    released.store(true, Ordering::SeqCst);
    work.run("run suite --model b --modes free --repeats 1 --max-time 1s")
        .exits(4)
        .says("waiting for another jsonassay run");
    assert!(server.seen().iter().all(|seen| seen.model() == "a"));
    first.kill().unwrap();
    first.wait().unwrap();
    work.run("resume latest").exits(0);
}

#[test]
fn wait_idle_holds_a_visit_back_while_another_model_is_loaded() {
    let server = Scripted::always_right();
    server.state().loaded.push("c:latest".into());
    let work = workspace(&server, 1);
    work.run("run suite --model a --repeats 1 --wait-idle 1h --max-time 1s")
        .exits(4)
        .says("waiting for other work");
    assert!(server.seen().is_empty());
    server.state().loaded.clear();
    work.run("resume latest --wait-idle 1h").exits(0);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let server = Scripted::always_right();
    let work = workspace(&server, 3);
    for arguments in ["run suite --model a", "report latest --format jsonl", "show latest case-1"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            work.command(arguments).stderr(writer.try_clone().unwrap()).stdout(writer).status().unwrap();
        assert_eq!(status.code(), Some(0), "{arguments}");
    }
}
