//! `compare OLD NEW`: what is a regression, a pass, or neither.

use super::*;
use crate::support::workspace::doubts;

#[test]
fn the_pair_has_the_published_interval_and_names_what_broke() {
    let work = invoices(21, "");
    let old = score_one(&work, 21, |case| if case == 20 { WRONG_MEMO } else { GOOD });
    let new = score_one(&work, 21, |case| if case < 7 { WRONG_MEMO } else { GOOD });
    let found = compare(&work, &format!("{old} {new}"), 4);
    let pair = &found["pairs"][0];
    let rounded = |key: &str| (pair[key].as_f64().unwrap() * 1000.0).round();
    assert_eq!([rounded("difference"), rounded("low"), rounded("high")], [-286.0, -517.0, -26.0]);
    let keys = ["candidate", "against", "mode", "cases", "gains", "losses", "direction", "verdict", "fixed"];
    let expected = json!(["m", "m", "free", 21, 1, 7, "unclear", "inconclusive", ["case-20"]]);
    assert_eq!(json!(keys.map(|key| &pair[key])), expected);
    assert_eq!((&found["verdict"], &found["changed"]), (&json!("inconclusive"), &json!([])));
    assert!(pair["cases_needed"].as_u64().unwrap() > 21);
    let silent = &pair["measures"][1];
    assert_eq!((&silent["name"], &silent["losses"]), (&json!("silent_wrong"), &json!(7)));
    assert_eq!(silent["high"].as_f64(), pair["low"].as_f64().map(|low| -low));
    work.run(&format!("compare {old} {new}")).says(&format!("jsonassay show {new} case-0"));
}

#[test]
fn without_flips_five_points_take_73_cases() {
    for (cases, code, words) in
        [(72, 4, "cannot tell from 72 cases, and about 73 would"), (73, 0, "is within 5 points")]
    {
        let work = invoices(cases, "");
        score_one(&work, cases, |_| GOOD);
        work.run("compare latest latest").exits(code).says(words);
    }
}

#[test]
fn a_drop_is_a_regression_and_the_same_rise_is_a_pass() {
    let work = invoices(200, "");
    let good = score_one(&work, 200, |_| GOOD);
    let bad = score_one(&work, 200, |case| if case < 40 { "Sorry." } else { GOOD });
    work.run(&format!("compare {good} {bad}"))
        .exits(1)
        .says("REGRESSION: m is worse than its baseline: right answers fell 20 points");
    let found = compare(&work, &format!("{bad} {good}"), 0);
    assert!(found["pairs"][0]["direction"] == "better" && doubts(&found) == ["order"]);
    assert_eq!(found["sentence"], "m is 20 points ahead of its baseline.");
}

#[test]
fn nothing_hides_behind_a_steady_total() {
    type Outputs = fn(usize) -> &'static str;
    let shifts: [(Outputs, Outputs, &str); 3] = [
        (|n| if n < 60 { FLAGGED } else { GOOD }, |n| if n < 60 { WRONG_MEMO } else { GOOD }, "silent_wrong"),
        (|n| if n < 60 { WRONG_MEMO } else { GOOD }, |n| if n < 60 { WRONG_TOTAL } else { GOOD }, "$.total"),
        (
            |n| if n % 10 == 1 { WRONG_MEMO } else { GOOD },
            |n| if n % 10 == 2 { WRONG_MEMO } else { GOOD },
            "f2",
        ),
    ];
    for (before, after, culprit) in shifts {
        let work = invoices(300, "");
        let (old, new) = (score_one(&work, 300, before), score_one(&work, 300, after));
        let found = compare(&work, &format!("{old} {new}"), 1);
        assert_eq!(
            (regressed(&found["pairs"][0]), found["pairs"][0]["difference"].as_f64()),
            (vec![culprit], Some(0.0))
        );
        work.run(&format!("compare {old} {new}")).says("jsonassay show");
    }
}

#[test]
fn repeats_of_a_case_are_one_case_also_when_the_runs_differ_in_them() {
    let work = invoices(10, "");
    let old = score_one(&work, 10, |_| GOOD);
    let new = score(
        &work,
        &vec![answers("m", "free", 0..10, |case| if case == 0 { WRONG_MEMO } else { GOOD }); 100],
    );
    let pair = &compare(&work, &format!("{old} {new}"), 4)["pairs"][0];
    assert_eq!(
        (&pair["cases"], &pair["losses"], pair["difference"].as_f64()),
        (&json!(10), &json!(1), Some(-0.1))
    );
}

#[test]
fn without_keys_the_schema_decides() {
    let work = invoices(0, "");
    work.write("suite/suite.toml", SUITE.split("review_flag").next().unwrap());
    work.write_lines(
        "suite/cases.jsonl",
        (0..100).map(|n| json!({"id": format!("case-{n}"), "input": n.to_string()})),
    );
    let old = score_one(&work, 100, |_| GOOD);
    let other = score_one(&work, 100, |_| WRONG_TOTAL);
    let broken = score_one(&work, 100, |case| if case < 30 { "{}" } else { GOOD });
    compare(&work, &format!("{old} {other}"), 0);
    assert_eq!(regressed(&compare(&work, &format!("{old} {broken}"), 1)["pairs"][0]), ["schema"]);
}

#[test]
fn missing_answers_count_against_the_new_run_and_never_for_it() {
    let work = invoices(200, "");
    let (whole, few) = (score_one(&work, 200, |_| GOOD), score_one(&work, 30, |_| GOOD));
    compare(&work, &format!("{whole} {few}"), 1);
    let broken_there = score_one(&work, 200, |case| if case < 30 { FLAGGED } else { GOOD });
    for new in [&few, &broken_there] {
        work.run(&format!("compare {few} {new}"))
            .exits(4)
            .says("rests on cases that the reference has no answer for");
    }
}

#[test]
fn an_incomplete_run_on_either_side_gives_no_verdict() {
    let work = invoices(200, "");
    let (good, bad) = (score_one(&work, 200, |_| GOOD), score_one(&work, 200, |_| WRONG_TOTAL));
    let cut = score_one(&work, 200, |_| GOOD);
    drop_last_attempt(&work);
    for runs in [format!("{good} {cut}"), format!("{cut} {good}"), format!("{cut} {bad}")] {
        let found = compare(&work, &runs, 4);
        assert!(doubts(&found).contains(&"incomplete") && regressed(&found["pairs"][0]).is_empty());
    }
}

#[test]
fn a_margin_or_view_chosen_afterwards_applies_and_is_reported() {
    let work = invoices(50, "");
    let old = score_one(&work, 50, |_| GOOD);
    let fenced = format!("```json\n{GOOD}\n```");
    let new = score_one(&work, 50, |_| &fenced);
    assert!(doubts(&compare(&work, &format!("{old} {new} --margin 0.05 --view first"), 1)).is_empty());
    work.run(&format!("compare {old} {new} --view repaired --margin 0.1"))
        .exits(0)
        .says("The margin was changed after the run, from 5 points to 10 points.")
        .says("The view was changed after the run, from first to repaired.");
    for margin in ["5", "0", "NaN", "5%"] {
        work.run(&format!("compare {old} {new} --margin {margin}"))
            .exits(2)
            .says("write five points as 0.05");
    }
}

#[test]
fn a_pass_against_a_baseline_that_is_never_right_says_so() {
    let work = invoices(100, "");
    score_one(&work, 100, |_| "no");
    assert_eq!(doubts(&compare(&work, "latest latest", 0)), ["nothing_to_lose", "order"]);
}
