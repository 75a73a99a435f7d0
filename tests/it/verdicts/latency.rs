//! Latency and memory in a comparison. The timings are written into the runs, so no test depends on a clock.

use super::*;

const TWO: &str = "--model q8=a --model q4=b";

fn set_latency(work: &Workspace, millis: impl Fn(&str, usize) -> u64) {
    edit_latest(work, "attempts.jsonl", |attempt| {
        let [candidate, case] = ["candidate", "case"].map(|key| attempt["request"][key].as_str().unwrap());
        attempt["reply"]["wall_us"] = json!(1000 * millis(candidate, case[5..].parse().unwrap()));
    });
    set_other_cores(work, 0.0);
}

fn set_server(work: &Workspace, edit: impl Fn(&mut Value)) {
    edit_latest(work, "plan.json", |plan| {
        let server = &mut plan["manifest"]["server"];
        server["concurrency"] = json!(1);
        server["observed"] = json!({"version": "0.24.0", "prompt_cache": "latest-prompt", "hardware": {"cpu": "Z80", "cores": 8}});
        edit(server);
    });
}

#[test]
fn the_last_sentence_gives_accuracy_speed_and_memory() {
    let server = Scripted::always_right();
    let work = approved(&server, 80, &format!("{TWO} --repeats 1"));
    set_latency(&work, |candidate, _| if candidate == "q8" { 700 } else { 500 });
    edit_latest(&work, "events.jsonl", |logged| {
        if let Some(resident) =
            logged["event"].pointer_mut("/loaded/resident").filter(|found| found["name"] == "b:latest")
        {
            resident["memory_bytes"] = json!(1100);
        }
    });
    let sentence = "q4 is within 5 points of q8 in both modes, 1.4 times as fast, in 55% of the memory.";
    assert_eq!(compare(&work, "prod", 0)["sentence"], sentence);
}

#[test]
fn quick_failures_are_not_speed() {
    let fails = |seen: &Seen| seen.model() == "b" && seen.case().is_some_and(|case| !case.ends_with('0'));
    let server = Scripted::start(move |seen, _| if fails(seen) { Answer::text("") } else { Answer::right() });
    let work = approved(&server, 80, &format!("{TWO} {ONE_ROUND}"));
    set_latency(&work, |candidate, case| match candidate {
        "q8" => 500,
        _ if case % 10 == 0 => 1000,
        _ => 1,
    });
    let latency = &compare(&work, "prod", 1)["pairs"][0]["latency"];
    assert_eq!(json!([latency["ratio"], latency["cases"], latency["left_out"]]), json!([2.0, 8, 72]));

    let limit = "[[accept]]\nmetric = \"latency_p50_ms\"\nmax = 600";
    work.write("suite/suite.toml", &(work.read("suite/suite.toml") + limit));
    let summary = work.run("report prod --suite suite --format json").exits(4).json();
    assert_eq!(texts(&summary["criteria"], "verdict"), ["pass", "inconclusive"]);
}

#[test]
fn latency_is_gated_only_when_asked_and_only_where_it_is_comparable() {
    let server = Scripted::always_right();
    let work = approved(&server, 80, &format!("--model a {ONE_ROUND}"));
    set_latency(&work, |_, _| 100);
    set_server(&work, |_| {});
    work.run(&format!("run suite --model a {ONE_ROUND}")).exits(0);
    set_latency(&work, |_, _| 300);
    set_server(&work, |_| {});
    work.run("compare prod latest").exits(0).says("3 times as slow");
    compare(&work, "prod latest --max-slowdown 3.5", 0);
    work.run("compare prod latest --max-slowdown 1.5").exits(1).says("it takes 3 times as long");
    set_other_cores(&work, 4.0);
    work.run("compare prod latest --max-slowdown 1.5").exits(4).says("other work shared the machine");
    set_other_cores(&work, 0.0);

    let changes = [
        ("/observed/hardware", json!(null), "the hardware is not known to be the same"),
        ("/observed/hardware/cpu", json!("6502"), "the hardware differs"),
        ("/observed/prompt_cache", json!("until-unload"), "the servers cache prompts differently"),
        ("/concurrency", json!(4), "the concurrency differs"),
    ];
    for (pointer, value, why) in changes {
        set_server(&work, |server| *server.pointer_mut(pointer).unwrap() = value.clone());
        let found = compare(&work, "prod latest", 0);
        assert_eq!(found["pairs"][0]["latency"]["comparable"], false);
        assert_eq!(found["sentence"], "a is within 5 points of its baseline.");
        work.run("compare prod latest --max-slowdown 3.5").exits(4).says(why);
    }
}

#[test]
fn a_regression_that_rests_on_timeouts_in_a_disturbed_visit_is_inconclusive() {
    let server = Scripted::always_right();
    let work = approved(&server, 100, &format!("--model a {ONE_ROUND}"));
    work.run("run --baseline prod").exits(0);
    let spoil = |ending: char, key: &str, value: &str| {
        edit_latest(&work, "attempts.jsonl", |attempt| {
            if attempt["request"]["case"].as_str().unwrap().ends_with(ending) {
                attempt["reply"][key] = json!(value);
            }
        });
    };
    "12".chars().for_each(|ending| spoil(ending, "outcome", "timeout"));
    set_other_cores(&work, 0.0);
    work.run("report latest").exits(1);
    set_other_cores(&work, 1000.0);
    work.run("report latest").exits(4).says("it rests on timeouts while other work shared the machine");
    set_other_cores(&work, 0.0);
    edit_latest(&work, "events.jsonl", |logged| {
        if let Some(end) = logged["event"].get_mut("visit_ended") {
            end["other_models"] = json!(["big:70b"]);
        }
    });
    compare(&work, "prod latest", 4);
    "34".chars().for_each(|ending| spoil(ending, "output", WRONG));
    compare(&work, "prod latest", 1);
}
