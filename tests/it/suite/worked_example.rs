//! Every proposal that the `displacement` schema allows, for a request of 10 mm.

use jsonassay::judge::{Judge, Verdict};
use jsonassay::suite::{self, Schema, Suite};
use serde_json::json;

fn judge(suite: &Suite, text: &str) -> Verdict {
    let case = suite.cases.iter().position(|case| case.id == "plain-mm").unwrap();
    Judge::new(suite).unwrap().judge(case, text)
}

/// How many proposals are schema-valid, within the limit, right, and silently wrong.
fn counts(suite: &Suite) -> [usize; 4] {
    let proposals =
        (0..=150).flat_map(|value| ["mm", "cm"].map(|unit| json!({"value": value, "unit": unit})));
    let verdicts: Vec<_> = proposals.map(|proposal| judge(suite, &proposal.to_string())).collect();
    let tests: [fn(&&Verdict) -> bool; 4] = [
        |v| v.schema == Some(true),
        |v| v.rules == Some(true),
        |v| v.semantic == Some(true),
        |v| v.rules == Some(true) && v.semantic == Some(false),
    ];
    tests.map(|test| verdicts.iter().filter(test).count())
}

#[test]
fn of_302_valid_proposals_167_are_within_reach_and_2_are_right() {
    assert_eq!(counts(&suite::load("displacement").unwrap()), [302, 167, 2, 165]);
}

#[test]
fn a_tighter_schema_catches_no_silent_error() {
    let mut suite = suite::load("displacement").unwrap();
    let mut schema = suite.schemas[0].judged.clone();
    schema["if"] = json!({"properties": {"unit": {"const": "cm"}}});
    schema["then"] = json!({"properties": {"value": {"maximum": 15}}});
    suite.schemas[0] = Schema::new(schema, None);
    assert_eq!(counts(&suite), [167, 167, 2, 165]);
}

#[test]
fn a_question_that_is_not_reached_has_no_answer() {
    let suite = suite::load("displacement").unwrap();
    let stages = |value: &str, unit: &str| {
        let v = judge(&suite, &format!(r#"{{"value": {value}, "unit": "{unit}"}}"#));
        (v.syntax, v.schema, v.rules, v.semantic)
    };
    assert_eq!(stages("1.0", "cm"), (true, Some(true), Some(true), Some(true)));
    assert_eq!(stages("\"10\"", "mm"), (true, Some(false), None, None));
    assert_eq!(stages("true", "mm"), (true, Some(false), None, None));
    assert_eq!(stages("10.000000000000000000001", "mm"), (true, Some(false), None, None));
    assert_eq!(stages("NaN", "mm"), (false, None, None, None));
    assert_eq!(stages("1, \"value\": 10", "mm"), (false, None, None, None));
}

#[test]
fn a_caller_sees_no_error_in_a_silently_wrong_answer() {
    let suite = suite::load("displacement").unwrap();
    let judge = Judge::new(&suite).unwrap();
    assert_eq!(judge.caller_error(0, r#"{"value": 10, "unit": "cm"}"#), None);
    assert!(judge.caller_error(0, r#"{"value": 16, "unit": "cm"}"#).unwrap().contains("within reach"));
    assert!(
        judge.caller_error(0, r#"{"value": 1, "unit": "m"}"#).unwrap().starts_with("$.unit fails `enum`")
    );
    assert!(judge.is_refusal("I’m sorry, I can’t help with that."));
    assert!(!judge.is_refusal(r#"I'm sorry for the delay: {"value": 10, "unit": "mm"}"#));
}
