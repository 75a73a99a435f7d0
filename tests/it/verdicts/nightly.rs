//! `scripts/nightly.sh`.

use std::process::{Child, Command, Stdio};

use super::*;
use crate::support::workspace::{Finished, eventually, signal};

fn start(work: &Workspace, arguments: &str) -> Child {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/nightly.sh"));
    script
        .args(arguments.split_whitespace())
        .current_dir(work.path(""))
        .env("JSONASSAY", env!("CARGO_BIN_EXE_jsonassay"));
    script.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn the_exit_code_and_the_last_line_give_the_result_and_the_baseline_stays() {
    let server = upgradable(|number, _, _| one_in_five_wrong(number));
    let work = approved(&server, 80, &format!("--model a {ONE_ROUND}"));
    let approvals = work.read("runs/approvals.jsonl");
    let night = |arguments: &str, code, word: &str| {
        let log = Finished::of(start(&work, arguments)).exits(code).stdout;
        assert!(log.lines().last().unwrap().contains(&format!("nightly: {word}")), "{log}");
    };
    night("", 0, "PASS");
    night("prod --limit 10 --wait-server 1s --max-time 5h", 4, "INCONCLUSIVE");
    night("latest", 2, "ERROR");
    upgrade(&server);
    night("", 3, "DRIFT");
    night("--refreeze", 1, "FAIL");
    assert_eq!(work.read("runs/approvals.jsonl"), approvals);
}

#[test]
fn jobs_do_not_overlap_and_a_stopped_one_leaves_a_resumable_run() {
    let server = upgradable(|_, _, state| if state.seen.len() < 10 { Answer::Hang } else { Answer::right() });
    let work = approved(&server, 80, &format!("--model a {ONE_ROUND}"));
    upgrade(&server);
    let first = start(&work, "--refreeze");
    eventually(|| !server.asked().is_empty());
    Finished::of(start(&work, "--refreeze")).exits(5).says("an earlier job is still running");
    signal("TERM", first.id());
    Finished::of(first).exits(130).says("jsonassay resume").says("INTERRUPTED");
    let seen = server.seen();
    server.state().seen.extend(seen.iter().cycle().take(10).cloned());
    work.run("resume latest").exits(0);
    Finished::of(start(&work, "--refreeze")).exits(0);
}
