use jsonassay::check::{Severity, check};
use jsonassay::suite;
use serde_json::{Value, json};

use super::{faults, findings, load_with, suite_of};

fn schema() -> Value {
    json!({"type": "object", "required": ["total", "tags"], "additionalProperties": false, "properties": {
        "total": {"type": "number", "maximum": 500}, "tags": {"type": "array", "items": {"type": "string"}},
    }})
}

fn key() -> Value {
    json!({"total": 12, "tags": ["a", "b"]})
}

#[track_caller]
fn assert_one(found: &[String], words: &str) {
    assert!(found.len() == 1 && found[0].contains(words), "{words} in {found:#?}");
}

#[test]
fn the_built_in_suites_have_nothing_to_mend() {
    for name in suite::built_in_names() {
        let suite = suite::load(name).unwrap();
        let report = check(&suite);
        assert_eq!(report.findings, [], "{name}");
        assert!(
            report.fabricated > 5 * suite.cases.len() && suite.cases.iter().all(|case| case.why.is_some())
        );
    }
}

#[test]
fn a_setting_that_does_nothing_or_passes_wrong_answers_is_a_fault() {
    for (settings, words) in [
        ("[[fields]]\npath = '$.totl'", "did you mean `total`"),
        ("[[fields]]\npath = '$.total'\nunordered = true", "not an array"),
        (
            "[[fields]]\npath = '$.total'\ncompare = 'number'\ntolerance = 1000",
            "a wrong answer passes at $.total",
        ),
        ("[[fields]]\npath = '$'\ncompare = 'ignore'", "any valid answer would pass"),
        ("[[fields]]\npath = '$.tags[*]'\ncompare = 'date'", "`date` cannot read"),
        ("[[rules]]\nname = 'r'\npath = '$.total'\nmax = 10", "against the rules"),
        ("[[rules]]\nname = 'r'\nexpr = '!has(totl)'", "$.totl matches nothing"),
        ("review_flag = '$.total'", "not a boolean"),
        ("[[examples]]\ninput = 'Text  0'\noutput = { total = 1, tags = [] }", "also a few-shot example"),
        ("[[examples]]\ninput = 'e'\noutput = { total = 1 }", "teaches a rejected answer"),
    ] {
        assert_one(&faults(&suite_of(settings, &schema(), &[key()])), words);
    }
}

#[test]
fn units_in_a_false_ratio_are_a_fault() {
    let settings = "[[fields]]\npath = '$'\ncompare = 'quantity'\nunits = { mm = 1, cm = 1 }";
    assert_one(&faults(&suite_of(settings, &json!({}), &[json!("10 mm")])), "true ratio");
}

#[test]
fn every_acceptable_answer_must_fit_the_schema() {
    assert_one(
        &faults(&suite_of("", &schema(), &[json!({"total": {"$any": [1, 501]}, "tags": []})])),
        "`maximum`",
    );
    assert_one(&faults(&suite_of("", &schema(), &[json!({"total": 1})])), "partial_keys");
    assert_one(&faults(&suite_of("partial_keys = true", &schema(), &[json!({"total": "1"})])), "`type`");
}

#[test]
fn a_lenient_suite_that_is_sound_has_no_fault() {
    let settings = "partial_keys = true\n[[rules]]\nname = 'r'\nexpr = 'total > size(tags)'\n\
        [[fields]]\npath = '$.total'\ncompare = 'number'\ntolerance = 2\n\
        [[fields]]\npath = '$.tags'\nunordered = true\ncompare = 'text'\nfold = ['case', 'spaces']";
    let suite = suite_of(
        settings,
        &schema(),
        &[key(), json!({"tags": {"$any": [[], ["text"]]}}), json!({"total": 0})],
    );
    assert_eq!(check(&suite).findings, []);
}

#[test]
fn a_repeated_id_and_an_input_in_two_splits_are_faults() {
    let faults = |second: &str| {
        let cases = format!("{}\n{second}", r#"{"id": "a", "input": "Same text"}"#);
        faults(&load_with("", &schema(), ("cases.jsonl", &cases), &[]).unwrap())
    };
    assert_one(&faults(r#"{"id": "a", "input": "other"}"#), "cases.jsonl:2: the id `a` is already used");
    assert_one(&faults(r#"{"id": "b", "input": "same text", "split": "dev"}"#), "in both eval and dev");
}

#[test]
fn a_misspelt_keyword_is_a_fault_and_a_loose_object_is_advice() {
    let schema = json!({"properties": {"maximun": {"type": "number", "maximun": 5, "x-note": 1}}});
    let suite = suite_of("", &schema, &[json!({"maximun": 1})]);
    assert_one(&faults(&suite), "#/properties/maximun: `maximun` is not a keyword");
    let advice = findings(&suite, Severity::Advice);
    assert!(advice[0].contains("not `required`") && advice[1].contains("`additionalProperties` is open"));
}

#[test]
fn a_small_family_is_advice_and_a_long_list_is_cut() {
    let cases: String = (0..30)
        .map(|n| format!("{}\n", json!({"id": n, "input": n, "family": n, "expected": key()})))
        .collect();
    let advice = findings(&load_with("", &schema(), ("cases.jsonl", &cases), &[]).unwrap(), Severity::Advice);
    assert!(
        advice.len() == 10 && advice[9].contains("too small") && advice[9].contains("and 20 more"),
        "{advice:#?}"
    );
}
