//! `approve` and `run --baseline`.

use super::*;
use crate::support::workspace::doubts;

#[test]
fn the_night_repeats_the_baselines_requests_without_its_files() {
    let server = Scripted::always_right();
    let mut work = Workspace::new(&server.url);
    work.suite((0..100).map(|number| format!("case-{number}")));
    let first = work.json("run suite --model m=a,temperature=0.7 --modes constrained --repeats 2 --limit 80");
    work.run("approve latest --as prod").exits(0);
    let bodies =
        || Vec::from_iter(std::mem::take(&mut server.state().seen).into_iter().map(|seen| seen.body));
    let sent = bodies();
    std::fs::remove_dir_all(work.path("suite")).unwrap();
    work.url = "http://127.0.0.1:1".to_owned();

    let night = work.json("run --baseline prod");
    assert_eq!(bodies(), sent);
    assert_eq!(
        (&night["comparison"]["verdict"], &night["comparison"]["changed"]),
        (&json!("pass"), &json!([]))
    );
    assert_eq!(night["comparison"], compare(&work, "prod latest", 0));
    assert_eq!(work.json("report prod")["run"], first["run"], "the baseline has not moved");

    std::fs::remove_dir_all(work.path("runs").join(first["run"].as_str().unwrap())).unwrap();
    assert_eq!(work.json("report latest")["comparison"], night["comparison"]);
    work.run("run --baseline prod").exits(2).says("which is no longer in");
}

#[test]
fn other_weights_are_refused_and_with_refreeze_are_measured_and_named() {
    let server = upgradable(|number, _, _| one_in_five_wrong(number));
    let work = approved(&server, 100, &format!("--model a,temperature=0 {ONE_ROUND}"));
    upgrade(&server);
    server.state().model("a").weights = "f".repeat(64);
    work.run("run --baseline prod").exits(3).says("a weights").says("add --refreeze");
    assert!(server.seen().is_empty());

    let summary = work.run("run --baseline prod --refreeze --format json").exits(1).json();
    let candidate = &summary["manifest"]["candidates"][0];
    assert_eq!(
        (&candidate["observed"]["weights_sha256"], &candidate["options"]),
        (&json!("f".repeat(64)), &json!({"temperature": 0}))
    );
    assert_eq!(texts(&summary["comparison"]["changed"], "field")[..2], ["server version", "weights"]);
    work.run("report latest").exits(1).says("now ffffffffffff").says("REGRESSION");
    work.run("approve latest --as prod").exits(0).says("The run did not pass");
    work.run("run --baseline prod").exits(0);
}

#[test]
fn what_could_not_be_compared_is_refused_before_a_model_is_loaded() {
    let server = Scripted::always_right();
    let work = approved(&server, 5, &format!("--model a --model b {ONE_ROUND}"));
    let before = work.latest();
    work.run("run displacement --baseline prod").exits(2).says("no case would pair");
    work.run("run --baseline prod --modes constrained").exits(2).says("no candidate would pair");
    work.run("run --baseline prod --model c").exits(2).says("--model NAME=MODEL");
    work.run("run --baseline prd").exits(2).says("did you mean `prod`");
    for flag in ["--refreeze", "--stop-early", "--margin 0.1"] {
        work.run(&format!("run suite --model a {flag}")).exits(2).says("--baseline");
    }
    work.run("run --baseline prod --dry-run --margin 0.9")
        .exits(0)
        .says("The margin of 90 points is within reach");
    drop_last_attempt(&work);
    work.run("run --baseline prod").exits(2).says("is not a complete run");
    assert!(server.seen().is_empty() && work.latest() == before);
}

#[test]
fn the_margin_of_the_run_holds_through_resume_and_report() {
    let server = Scripted::always_right();
    let work = approved(&server, 40, &format!("--model a --model b {ONE_ROUND}"));
    work.run("run --baseline prod --candidate b").exits(4).says("5 points cannot pass");
    work.run("run --baseline prod --candidate b --margin 0.1").exits(0);
    drop_last_attempt(&work);
    work.run("report latest").exits(4).says("the run is incomplete");
    work.run("approve latest --as prod").exits(2).says("is incomplete");
    let summary = work.json("resume latest");
    assert!(summary["comparison"]["margin"] == 0.1 && !doubts(&summary).contains(&"criteria_changed"));
    compare(&work, "prod latest", 0);
    edit_latest(&work, "plan.json", |plan| plan["baseline"]["margin"] = json!(0.3));
    assert!(doubts(&work.json("report latest")).contains(&"criteria_changed"));
}

#[test]
fn answers_made_elsewhere_can_be_the_baseline_of_a_live_model() {
    let server = Scripted::always_right();
    let work = Workspace::new(&server.url);
    work.suite((0..80).map(|number| format!("case-{number}")));
    score_one(&work, 80, |_| RIGHT);
    work.run("approve latest --as hosted").exits(0);
    work.run("run --baseline hosted").exits(2).says("answers were made elsewhere");
    let found = &work.json("run --baseline hosted --model a --repeats 1")["comparison"];
    assert_eq!(
        (texts(&found["changed"], "field"), &found["pairs"][0]["latency"]),
        (vec!["answers"], &json!(null))
    );
}

#[test]
fn an_approval_records_what_was_approved_and_keeps_the_earlier_ones() {
    let server = Scripted::always_right();
    let work = approved(&server, 2, &format!("--model a {ONE_ROUND}"));
    let first = work.json("report prod");
    let second = work.json(&format!("run suite --model b {ONE_ROUND}"));
    work.run("approve latest --as prod --note faster").exits(0).says(first["run"].as_str().unwrap());
    let lines = work.read("runs/approvals.jsonl");
    let approvals = Vec::from_iter(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    for (approval, run) in approvals.iter().zip([&first, &second]) {
        let recorded = [&approval["run"], &approval["manifest"], &approval["suite_fingerprint"]];
        assert_eq!(recorded, [&run["run"], &run["manifest"], &run["suite"]["fingerprint"]]);
    }
    assert!(approvals[1]["note"] == "faster" && approvals[1]["approved"].is_string());
    for name in ["latest", "../up", "20270101-000000-000", "a/b"] {
        work.run(&format!("approve latest --as {name}")).exits(2);
    }

    work.write("runs/approvals.jsonl", &format!("{lines}{{\"name\":\"pr"));
    std::fs::rename(work.path("runs"), work.path("moved")).unwrap();
    work.run("show prod case-0 --runs-dir moved").exits(0);
    work.run("approve prod --as staging --runs-dir moved").exits(0);
    assert_eq!(work.json("report staging --runs-dir moved")["run"], second["run"]);
    work.run(&format!("approve moved/{} --as outside", first["run"].as_str().unwrap())).exits(0);
    assert_eq!(work.json("report outside")["run"], first["run"]);
}
