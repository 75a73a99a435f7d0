//! `[[accept]]`.

use super::*;
use crate::support::workspace::doubts;

fn accept(criterion: &str) -> String {
    format!("[[accept]]\n{}\n", criterion.replace(", ", "\n"))
}

/// Nine in ten are right. The family f3 has the memo wrong.
fn nine_in_ten(work: &Workspace) {
    work.write_lines(
        "answers.jsonl",
        answers("m", "free", 0..100, |case| if case % 10 == 3 { WRONG_MEMO } else { GOOD }),
    );
}

#[test]
fn each_kind_of_criterion_sets_the_exit_code() {
    let table = [
        (r#"metric = "semantic", min = 0.9"#, 0),
        (r#"metric = "semantic", min = 0.901"#, 1),
        (r#"metric = "semantic", min = 0.9, on = "bound""#, 4),
        (r#"metric = "semantic", min = 0.8, on = "bound""#, 0),
        (r#"metric = "semantic", min = 0.97, on = "bound""#, 1),
        (r#"metric = "silent_wrong", max = 0.1"#, 0),
        (r#"metric = "silent_wrong", max = 0.1, on = "bound""#, 4),
        (r#"metric = "silent_wrong", max = 0.02, on = "bound""#, 1),
        (r#"metric = "semantic", min = 0.5, family = "f3""#, 1),
        (r#"metric = "semantic", min = 1, family = "f4""#, 0),
        (r#"metric = "semantic", min = 1, field = "$.total""#, 0),
        (r#"metric = "semantic", min = 1, field = "$.memo""#, 1),
        (r#"metric = "schema", min = 0, mode = "constrained""#, 4),
        (r#"metric = "latency_p95_ms", max = 1000"#, 4),
    ];
    for (criterion, code) in table {
        let work = invoices(100, &accept(criterion));
        nine_in_ten(&work);
        let summary = work.run("score suite answers.jsonl --format json").exits(code).json();
        let word = ["pass", "fail", "", "", "inconclusive"][code as usize];
        assert_eq!(
            (texts(&summary["criteria"], "verdict"), &summary["verdict"]),
            (vec![word], &json!(word)),
            "{criterion}"
        );
        work.run("report latest").exits(code).says(&format!("{}:", word.to_uppercase()));
    }
}

#[test]
fn every_candidate_must_hold_in_every_mode_and_a_failure_outranks_a_doubt() {
    let criteria = accept(r#"metric = "semantic", min = 0.9, view = "repaired""#)
        + &accept(r#"metric = "latency_p50_ms", max = 9"#);
    let work = invoices(10, &criteria);
    let fenced = format!("```\n{GOOD}\n```");
    score(
        &work,
        &[answers("a", "free", 0..10, |_| &fenced), answers("b", "constrained", 0..10, |_| WRONG_MEMO)],
    );
    let summary = work.run("report latest --format json").exits(1).json();
    assert_eq!(texts(&summary["criteria"], "verdict"), ["pass", "fail", "inconclusive", "inconclusive"]);
    work.run("report latest --format jsonl")
        .exits(1)
        .says("Failed by b in constrained mode: semantic in the repaired view at least 90%");
}

#[test]
fn dev_cases_count_only_where_a_criterion_names_them() {
    let work = invoices(
        0,
        &(accept(r#"metric = "semantic", min = 1"#)
            + &accept(r#"metric = "semantic", min = 1, split = "dev""#)),
    );
    let mut cases = Vec::from_iter((0..3).map(invoice));
    (cases[0]["split"], cases[1]["split"]) = (json!("dev"), json!("regression"));
    work.write_lines("suite/cases.jsonl", cases);
    score_one(&work, 3, |case| if case == 0 { WRONG_MEMO } else { GOOD });
    let criteria = &work.run("report latest --format json").exits(1).json()["criteria"];
    assert_eq!((texts(criteria, "verdict"), &criteria[0]["cases"]), (vec!["pass", "fail"], &json!(2)));
}

#[test]
fn a_criterion_that_was_changed_after_the_run_is_reported() {
    let work = invoices(100, &accept(r#"metric = "semantic", min = 0.95"#));
    nine_in_ten(&work);
    assert!(doubts(&work.run("score suite answers.jsonl --format json").exits(1).json()).is_empty());
    assert_eq!(doubts(&work.run("report latest --suite suite --format json").exits(1).json()), ["rejudged"]);
    work.write("suite/suite.toml", &work.read("suite/suite.toml").replace("0.95", "0.85"));
    work.run("report latest --suite suite").exits(0).says("The suite's criteria were changed after the run");
    edit_latest(&work, "plan.json", |plan| plan["suite"]["accept"][0]["min"] = json!(0.85));
    assert_eq!(doubts(&work.json("report latest")), ["criteria_changed"]);
}

#[test]
fn an_incomplete_run_passes_no_criterion_until_it_is_resumed() {
    let server = Scripted::always_right();
    let work = Workspace::new(&server.url);
    work.suite((0..30).map(|number| format!("case-{number}")));
    let criteria =
        accept(r#"metric = "semantic", min = 0.5"#) + &accept(r#"metric = "latency_p90_ms", max = 600000"#);
    work.write("suite/suite.toml", &(work.read("suite/suite.toml") + &criteria));
    work.run(&format!("run suite --model a {ONE_ROUND}")).exits(0).says("Every criterion holds");
    drop_last_attempt(&work);
    work.run("report latest").exits(4).says("but the run is incomplete");
    work.run("resume latest").exits(0);
    // A timeout is only a lower bound, which cannot show that a limit was kept.
    edit_latest(&work, "attempts.jsonl", |attempt| {
        if attempt["request"]["case"].as_str().unwrap().starts_with("case-1") {
            attempt["reply"]["outcome"] = json!("timeout");
        }
    });
    let summary = work.run("report latest --format json").exits(4).json();
    assert_eq!(texts(&summary["criteria"], "verdict"), ["pass", "inconclusive"]);
}

#[test]
fn check_and_a_dry_run_say_what_the_suite_can_settle() {
    let server = Scripted::always_right();
    let mut work = invoices(100, &accept(r#"metric = "semantic", min = 0.99, on = "bound""#));
    work.url.clone_from(&server.url);
    work.run("check suite")
        .exits(0)
        .says("100 cases can settle a margin of 3.7 points if no case flips")
        .says("over its whole interval` cannot pass");
    work.run("run suite --model a --limit 50 --dry-run")
        .exits(0)
        .says("The margin of 5 points cannot pass: it takes 73 cases");
}
