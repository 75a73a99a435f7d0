//! `run --baseline --stop-early`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;
use crate::support::workspace::{doubts, eventually};

const EARLY: &str = "run --baseline prod --refreeze --stop-early --format json";

/// A pair without what depends on the clock.
fn decision(summary: &Value) -> Value {
    let pair = &summary["comparison"]["pairs"][0];
    json!([summary["status"], pair["verdict"], pair["measures"], pair["broke"]])
}

#[test]
fn a_20_point_drop_in_500_cases_takes_under_a_quarter_of_a_round() {
    let server = upgradable(|number, _, _| one_in_five_wrong(number));
    let work = approved(&server, 500, "--model a --modes free --repeats 2 --attempts 1");
    upgrade(&server);
    for seed in 1..=5 {
        server.state().seen.clear();
        let summary = work.run(&format!("{EARLY} --seed {seed}")).exits(1).json();
        let (asked, pair) = (server.asked().len(), &summary["comparison"]["pairs"][0]);
        assert!(asked <= 125 && pair["cases"] == asked, "{asked} requests for {}", pair["cases"]);
        assert!(summary["status"] == "stopped_early" && doubts(&summary).contains(&"stopped_early"));
        assert!(pair["low"].as_f64() < Some(-0.2) && pair["high"].as_f64() > Some(-0.2));
    }
    let summary = work.run("report latest --format json").exits(1).json();
    assert_eq!(summary["comparison"], compare(&work, "prod latest", 1));
    server.state().seen.clear();
    work.run("resume latest").exits(1).says("already finished").says("The run is partial");
    assert!(server.seen().is_empty());
    work.run("approve latest --as prod").exits(2).says("is partial");
    work.run("run --baseline latest").exits(2);
    work.run("compare latest prod").exits(4).says("the old run stopped early");
}

#[test]
fn each_pair_stops_on_its_own_and_a_partial_pair_passes_no_criterion() {
    let server = upgradable(|_, seen, _| {
        Answer::text(if seen.model() == "b" && seen.is_constrained() { WRONG } else { RIGHT })
    });
    let work = approved(&server, 150, "--model a --model b --repeats 1");
    upgrade(&server);
    let summary = work.run(EARLY).exits(1).json();
    let pairs = &summary["comparison"]["pairs"];
    assert_eq!(texts(pairs, "verdict"), ["pass", "pass", "pass", "regression"]);
    let cases = Vec::from_iter((0..4).map(|pair| pairs[pair]["cases"].as_u64().unwrap()));
    assert!(cases[3] < 15 && (73..150).contains(&cases[0]), "{cases:?}");
    assert_eq!(server.asked().len() as u64, cases.iter().sum::<u64>());
    work.run("compare latest").exits(4).says("the run stopped early");

    work.write(
        "suite/suite.toml",
        &(work.read("suite/suite.toml") + "[[accept]]\nmetric = \"schema\"\nmin = 0.5"),
    );
    work.run("run suite --baseline prod --refreeze --stop-early --candidate a")
        .exits(4)
        .says("but it stopped early");
}

#[test]
fn a_pair_that_is_open_after_the_first_round_gets_no_second_test() {
    let server = Scripted::always_right();
    let work = approved(&server, 75, "--model a --modes free --repeats 3");
    work.run("run --baseline prod --stop-early").exits(4).says("run it without --stop-early");
    assert_eq!(server.asked().len(), 75);
    compare(&work, "prod latest", 4);
    work.run("run --baseline prod").exits(0);
}

#[test]
fn neither_kills_nor_quick_failures_in_flight_change_the_decision() {
    static HANGS_AT: AtomicUsize = AtomicUsize::new(usize::MAX);
    let server = upgradable(|number, seen, state| match number % 5 {
        _ if state.seen.len() == HANGS_AT.load(Ordering::SeqCst) => Answer::Hang,
        0 => Answer::text(WRONG),
        1 if !seen.is_correction() => Answer::text("one moment"),
        _ => Answer::After(Duration::from_millis(5), Box::new(Answer::right())),
    });
    let work = approved(&server, 200, "--model a --modes free --repeats 1 --attempts 2 --seed 3");
    work.write("suite/suite.toml", &(work.read("suite/suite.toml") + "[regression]\nview = \"final\""));
    upgrade(&server);
    let early = format!("{EARLY} suite");
    let undisturbed = work.run(&early).exits(1).json();
    let rows = work.rows().len();
    assert_eq!(undisturbed["comparison"]["pairs"][0]["cases"], rows);

    assert_eq!(
        decision(&work.run(&format!("{early} --concurrency 8")).exits(1).json()),
        decision(&undisturbed)
    );
    assert!(work.rows().iter().all(|row| row["final"]["syntax"] == true), "a request lost its retry");

    for command in [&early, "resume latest"] {
        let moment = server.seen().len() + 14;
        HANGS_AT.store(moment, Ordering::SeqCst);
        let mut child = work.spawn(command);
        eventually(|| server.seen().len() >= moment);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(decision(&work.run("resume latest --format json").exits(1).json()), decision(&undisturbed));
    assert_eq!(work.rows().len(), rows);
}
