//! Which cases and candidates pair between two runs, and how the rest is named.

use super::*;

fn edit_cases(work: &Workspace, cases: impl IntoIterator<Item = usize>, edit: impl Fn(usize, &mut Value)) {
    let edited = |number| {
        let mut case = invoice(number);
        edit(number, &mut case);
        case
    };
    work.write_lines("suite/cases.jsonl", cases.into_iter().map(edited));
}

#[test]
fn added_removed_and_edited_cases_are_named_and_left_out() {
    let work = invoices(100, "");
    let old = score_one(&work, 100, |case| if [0, 1, 5].contains(&case) { WRONG_MEMO } else { GOOD });
    edit_cases(&work, (3..102).rev(), |number, case| match number {
        4 => case["split"] = json!("dev"),
        5 | 6 => case["input"] = json!(format!("another {number}")),
        _ => {}
    });
    let new = score(
        &work,
        &[answers("m", "free", 3..102, |case| if (7..100).contains(&case) { GOOD } else { "no" })],
    );
    let found = compare(&work, &format!("{old} {new}"), 4);
    let expected = json!({"paired": 94, "added": ["case-101", "case-100"],
        "removed": ["case-0", "case-1", "case-2", "case-4"], "removed_failing": ["case-0", "case-1"],
        "edited": ["case-6", "case-5"], "edited_failing": ["case-5"], "rekeyed": []});
    assert_eq!(found["cases"], expected);
    assert_eq!((&found["pairs"][0]["broke"], &found["pairs"][0]["gains"]), (&json!(["case-3"]), &json!(0)));
    work.run(&format!("compare {old} {new}"))
        .says("4 cases removed or not asked, of which 2 failed before")
        .says("That leaves out 6 cases of the old run, 3 of them failing.");
}

#[test]
fn a_new_key_or_comparator_judges_both_runs_and_is_no_change_in_the_model() {
    let work = invoices(100, "");
    let output = |case| if case < 40 { GOOD } else { WRONG_MEMO };
    let old = score_one(&work, 100, output);
    edit_cases(&work, 0..100, |number, case| {
        case["expected"]["total"] = json!(if number < 30 { 9 } else { 1 })
    });
    work.write("suite/suite.toml", &format!("{SUITE}[[fields]]\npath = \"$.memo\"\ncompare = \"ignore\""));
    let found = compare(&work, &format!("{old} {}", score_one(&work, 100, output)), 0);
    let pair = &found["pairs"][0];
    assert_eq!(
        json!([pair["cases"], pair["gains"], pair["losses"], pair["measures"][0]["old"]]),
        json!([100, 0, 0, 0.7])
    );
    assert_eq!(texts(&found["changed"], "field"), ["comparators and rules", "edited keys"]);
}

#[test]
fn a_new_description_still_pairs_and_a_new_contract_does_not() {
    let work = invoices(100, "");
    let (old, schema) = (score_one(&work, 100, |_| GOOD), work.read("suite/schema.json"));
    work.write(
        "suite/schema.json",
        &schema.replace(r#""integer""#, r#""integer","description":"In cents.""#),
    );
    let found = compare(&work, &format!("{old} {}", score_one(&work, 100, |_| GOOD)), 0);
    assert_eq!(
        (texts(&found["changed"], "field"), &found["cases"]["paired"]),
        (vec!["schema wording"], &json!(100))
    );
    work.write("suite/schema.json", &schema.replace(r#""integer""#, r#""number""#));
    let new = score_one(&work, 100, |_| GOOD);
    work.run(&format!("compare {old} {new}")).exits(4).says("No case pairs").says("100 cases edited");
}

#[test]
fn dev_cases_decide_nothing_and_regression_cases_do() {
    let work = invoices(0, "");
    edit_cases(&work, 0..200, |number, case| {
        case["split"] = json!(["dev", "dev", "eval", "regression"][number % 4])
    });
    let old = score_one(&work, 200, |_| GOOD);
    let in_dev = score_one(&work, 200, |case| if case % 4 < 2 { "no" } else { GOOD });
    let in_regression = score_one(&work, 200, |case| if case % 4 == 3 { "no" } else { GOOD });
    assert_eq!(compare(&work, &format!("{old} {in_dev}"), 0)["pairs"][0]["cases"], 100);
    compare(&work, &format!("{old} {in_regression}"), 1);
}

#[test]
fn candidates_pair_by_name_and_a_renamed_one_never_passes_unseen() {
    let work = invoices(100, "");
    let run = |series: &[(&str, &str, &'static str)]| {
        score(
            &work,
            &Vec::from_iter(
                series.iter().map(|&(name, mode, output)| answers(name, mode, 0..100, |_| output)),
            ),
        )
    };
    let both = run(&[("a", "free", GOOD), ("b", "free", FLAGGED)]);
    let swapped = run(&[("b", "free", FLAGGED), ("a", "free", GOOD)]);
    assert_eq!(texts(&compare(&work, &format!("{both} {swapped}"), 0)["pairs"], "against"), ["b", "a"]);
    assert_eq!(
        texts(&compare(&work, &format!("{both} {swapped} --against a"), 1)["pairs"], "against"),
        ["a", "a"]
    );

    let renamed = run(&[("a", "free", GOOD), ("b2", "free", "no")]);
    work.run(&format!("compare {both} {renamed}")).exits(4).says("Not compared: b2 in free mode");
    let (only_a, only_z) = (run(&[("a", "free", GOOD)]), run(&[("z", "free", "no")]));
    work.run(&format!("compare {both} {only_a}")).exits(0).says("b in free mode, which only the old run has");
    work.run(&format!("compare {only_a} {only_z}")).exits(1).says("z is worse than the baseline's a");
    work.run(&format!("compare {both} {only_z}")).exits(4).says("No candidate pairs");
    let other_mode = run(&[("a", "constrained", GOOD)]);
    assert_eq!(compare(&work, &format!("{only_a} {other_mode}"), 4)["pairs"], json!([]));
}

#[test]
fn what_changed_in_the_stack_prompt_and_protocol_comes_first() {
    let server = Scripted::always_right();
    let work = approved(&server, 80, &format!("--model m=a,temperature=0 {ONE_ROUND}"));
    upgrade(&server);
    work.write("suite/suite.toml", &work.read("suite/suite.toml").replace("Extract", "Find"));
    work.run(&format!("run suite --model m=b,top_k=3,max_tokens=9 --cold 2 {ONE_ROUND}")).exits(0);
    let found = compare(&work, "prod latest", 0);
    let fields = texts(&found["changed"], "field");
    let expected = [
        "server version",
        "model",
        "max tokens",
        "options top_k",
        "weights",
        "options temperature",
        "prompt text",
        "cold",
    ];
    assert!(expected.iter().all(|field| fields.contains(field)), "{fields:?}");
    assert_eq!(found["changed"][0]["text"], "server version: was 0.24.0, now 0.25.0");
    let page = work.run("compare prod latest").stdout;
    assert!(page.find("What changed").unwrap() < page.find("FREE MODE").unwrap());
}

#[test]
fn cold_starts_decide_nothing() {
    let server = upgradable(|_, _, state| {
        let is_cold = state.seen.iter().rev().nth(1).is_some_and(Seen::is_unload);
        Answer::text(if is_cold { WRONG } else { RIGHT })
    });
    let work = approved(&server, 80, &format!("--model a {ONE_ROUND}"));
    upgrade(&server);
    let summary = work.json("run --baseline prod --refreeze --cold 20");
    assert_eq!(summary["groups"][1]["first"]["semantic"]["count"], 0);
    assert_eq!(summary["comparison"]["pairs"][0]["losses"], 0);
}
