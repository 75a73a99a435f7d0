//! `compare RUN`: the candidates of one run.

use super::*;

fn held_against(found: &Value) -> Vec<(&str, &str)> {
    texts(&found["pairs"], "candidate").into_iter().zip(texts(&found["pairs"], "against")).collect()
}

#[test]
fn each_is_held_against_the_largest_weights_of_its_model_and_those_against_the_first() {
    let server = Scripted::always_right();
    let work = approved(
        &server,
        2,
        &format!("--model s4=a --model s8=a --model l4=b --model l8=b --model l16=c {ONE_ROUND}"),
    );
    edit_latest(&work, "plan.json", |plan| {
        for (index, (parameters, size)) in
            [(1, 4), (1, 8), (2, 40), (2, 80), (2, 160)].into_iter().enumerate()
        {
            let facts = &mut plan["manifest"]["candidates"][index]["observed"];
            (facts["parameter_count"], facts["size_bytes"]) = (json!(parameters), json!(size));
        }
    });
    assert_eq!(
        held_against(&compare(&work, "prod", 4)),
        [("s4", "s8"), ("l4", "l16"), ("l8", "l16"), ("l16", "s4")]
    );
    assert!(
        held_against(&compare(&work, "prod --against l8", 4)).iter().all(|(_, against)| *against == "l8")
    );
    work.run("compare prod --against l18").exits(2).says("did you mean");
}

#[test]
fn modes_are_compared_apart_and_constraining_shows_what_it_fixes_and_costs() {
    let work = invoices(200, "");
    let free = |case| if case < 60 { "Here you are:" } else { GOOD };
    let constrained = |case| if (60..80).contains(&case) { WRONG_TOTAL } else { GOOD };
    score(
        &work,
        &[
            answers("a", "free", 0..200, free),
            answers("a", "constrained", 0..200, constrained),
            answers("b", "free", 0..200, free),
            answers("b", "constrained", 0..200, |_| WRONG_TOTAL),
        ],
    );
    let found = compare(&work, "latest", 1);
    assert_eq!(texts(&found["pairs"], "mode"), ["free", "constrained"]);
    assert_eq!(texts(&found["pairs"], "verdict"), ["pass", "regression"]);
    assert!(found["sentence"].as_str().unwrap().starts_with("b is worse than a in constrained mode"));
    let effect = &found["constraining"][0];
    let differences =
        Vec::from_iter(effect["measures"].as_array().unwrap().iter().map(|shift| &shift["difference"]));
    assert_eq!(json!(differences), json!([0.3, 0.3, 0.2, 0.1]));
    assert_eq!(json!([effect["meaning"]["cases"], effect["meaning"]["losses"]]), json!([140, 20]));
    assert!(effect["sentence"].as_str().unwrap().ends_with("it fixes 60 cases and breaks 20."));
}

#[test]
fn a_candidate_that_shares_no_mode_keeps_the_run_from_passing() {
    let work = invoices(100, "");
    let all_good = |name, mode| answers(name, mode, 0..100, |_| GOOD);
    score(&work, &[all_good("a", "free"), all_good("b", "free"), all_good("c", "constrained")]);
    work.run("compare latest").exits(4).says("Not compared: c in constrained mode");
    score(&work, &[all_good("a", "free")]);
    work.run("compare latest").exits(2).says("name a second run");
}

#[test]
fn many_candidates_still_get_one_sentence_and_their_names_stay_text() {
    let work = invoices(100, "");
    let series = ["ref", "a", "b", "c", "\u{1b}[2J"]
        .map(|name| answers(name, "free", 0..100, |_| if name == "b" { "no" } else { GOOD }));
    score(&work, &series);
    let page = work
        .run("compare latest")
        .exits(1)
        .says("Of 4 candidates, worse by more than the margin: b; no more than");
    assert!(!page.stdout.contains('\u{1b}') && page.stdout.lines().all(|line| line.chars().count() <= 80));
}
