use jsonassay::judge::{FaultKind, Judge};
use serde_json::{Value, json};

use super::{exact, suite_of, verdict};

/// Asserts which answers equal the key at `$.v`.
#[track_caller]
fn compares(options: &str, key: &str, right: &[&str], wrong: &[&str]) {
    let record = |value: &str| exact(&format!("{{\"v\": {value}}}"));
    let suite = suite_of(&format!("[[fields]]\npath = '$.v'\n{options}"), &json!({}), &[record(key)]);
    for (answers, expected) in [(right, true), (wrong, false)] {
        for answer in answers {
            assert_eq!(verdict(&suite, &record(answer)).semantic, Some(expected), "{answer} for {key}");
        }
    }
}

fn differences(settings: &str, key: Value, answer: &Value) -> Vec<String> {
    let suite = suite_of(settings, &json!({}), &[key]);
    let explanation = Judge::new(&suite).unwrap().explain(0, &answer.to_string());
    explanation
        .differences
        .iter()
        .map(|difference| format!("{} {}", difference.kind, difference.path))
        .collect()
}

#[test]
fn an_identifier_stays_identical_and_a_number_counts_by_value() {
    compares("", r#""007""#, &[r#""00\u0037""#], &[r#""7""#, "7", r#""007 ""#]);
    compares("", r#""é""#, &[], &[r#""e\u0301""#]);
    compares("", "9007199254740993", &["9007199254740993.00", "9.007199254740993e15"], &["9007199254740992"]);
    compares("", "1", &[], &["true", r#""1""#]);
}

#[test]
fn text_folds_only_what_is_listed() {
    compares(
        "compare = 'text'",
        r#""São Paulo""#,
        &[r#""Sa\u0303o Paulo""#],
        &[r#""são paulo""#, r#""Sao Paulo""#],
    );
    let all = "compare = 'text'\nfold = ['case', 'accents', 'spaces']";
    compares(all, r#""São Straße""#, &[r#"" SAO\u00a0 STRASSE""#], &[r#""SãoStraße""#]);
    compares(all, r#""か""#, &[], &[r#""が""#]);
}

#[test]
fn a_tolerance_is_inclusive_and_exact() {
    compares(
        "compare = 'number'\ntolerance = 0.1",
        "0.3",
        &["0.4", "0.2", r#""0.30""#],
        &["0.4000000000000000001"],
    );
    compares("compare = 'number'\nrelative_tolerance = 0.01", "-200", &["-202", "-198"], &["-197.99", "200"]);
}

#[test]
fn around_zero_only_an_absolute_tolerance_allows_anything() {
    compares("compare = 'number'\nrelative_tolerance = 0.5", "0", &["-0.0"], &["1e-900"]);
    compares("compare = 'number'\nrelative_tolerance = 0.5\ntolerance = '1/100'", "0", &["0.01"], &["0.011"]);
}

#[test]
fn a_quantity_converts_its_unit_and_leaves_its_neighbours_alone() {
    let units = "compare = 'quantity'\nunits = { g = 1, kg = 1000 }\ntolerance = 5";
    compares(units, r#""1.5 kg""#, &[r#""1505g""#], &[r#""1506 g""#, r#""1.5 lb""#]);
    compares(
        &format!("{units}\nvalue = 'n'\nunit = 'u'"),
        r#"{"sku": 10, "n": 2, "u": "kg"}"#,
        &[r#"{"sku": 10, "n": 2000, "u": "g"}"#],
        &[
            r#"{"sku": 11, "n": 2, "u": "kg"}"#,
            r#"{"sku": 10, "n": 2, "u": "g"}"#,
            r#"{"sku": 10, "n": 2, "u": null}"#,
        ],
    );
}

#[test]
fn dates_and_times_count_by_what_they_denote() {
    let wrong = [r#""2027-02-01""#, r#""2027-01-02T10:00:00""#, r#""27-01-02""#];
    compares("compare = 'date'\nformats = ['%d/%m/%Y']", r#""2027-01-02""#, &[r#""02/01/2027""#], &wrong);
    let right = [r#""2027-01-02T09:00:00-03:00""#, r#""2027-01-02 12:00:00.000+00:00""#];
    compares("compare = 'datetime'", r#""2027-01-02T12:00:00Z""#, &right, &[r#""2027-01-02T12:00:00""#]);
}

#[test]
fn alternatives_are_accepted_for_a_field_or_for_a_whole_case() {
    compares("", r#"{"$any": ["NYC", "New York", null]}"#, &[r#""New York""#, "null"], &[r#""Newark""#]);
    let key = json!({"$any": [{"a": 1, "b": 1}, {"a": 2, "b": 2}]});
    let suite = suite_of("", &json!({}), &[key]);
    assert_eq!(suite.cases[0].key(), Some(&json!({"a": 1, "b": 1})));
    assert_eq!(verdict(&suite, &json!({"a": 2, "b": 2})).semantic, Some(true));
    assert_eq!(verdict(&suite, &json!({"a": 1, "b": 2})).semantic, Some(false));
}

#[test]
fn invented_missed_and_wrong_are_told_apart() {
    let key = json!({"a": null, "b": 1, "c": 1, "d": null, "zero": 0});
    let answer = json!({"a": 0, "b": null, "c": 2, "extra": "x", "zero": 0});
    let strict = ["invented $.a", "missed $.b", "wrong $.c", "wrong $.d", "invented $.extra"];
    assert_eq!(differences("", key.clone(), &answer), strict);
    assert!(!differences("absent = ['null', 'omitted']", key, &answer).contains(&"wrong $.d".to_owned()));
    compares("absent = ['null', 'empty']", "null", &[r#""""#, "[]"], &["0", "false"]);
}

#[test]
fn a_partial_key_judges_only_what_it_gives() {
    let schema = json!({"properties": {"a": {}, "b": {}, "c": {}}});
    let suite = suite_of("partial_keys = true", &schema, &[json!({"a": 1, "b": null}), json!({"c": 1})]);
    assert_eq!(verdict(&suite, &json!({"a": 1, "b": null, "c": 9})).semantic, Some(true));
    assert_eq!(verdict(&suite, &json!({"a": 1, "b": 2})).semantic, Some(false));
    let judge = Judge::new(&suite).unwrap();
    assert_eq!(
        judge.fields_of(1).iter().map(|&field| &judge.fields()[field].path).collect::<Vec<_>>(),
        ["$.c"]
    );
}

fn order(lines: &[(&str, u32)]) -> Value {
    json!({"items": lines.iter().map(|(sku, n)| json!({"sku": sku, "n": n})).collect::<Vec<_>>(), "note": "x"})
}

#[test]
fn one_missing_line_of_an_unordered_array_is_one_error() {
    let (key, answer) = (order(&[("a", 1), ("b", 2), ("c", 3)]), order(&[("b", 2), ("c", 3)]));
    assert_eq!(differences("", key.clone(), &answer).len(), 5);
    for how in ["unordered = true", "match_by = 'sku'"] {
        let settings = format!("[[fields]]\npath = '$.items'\n{how}");
        assert_eq!(differences(&settings, key.clone(), &answer), ["missed $.items[0]"]);
    }
    let by_key = differences(
        "[[fields]]\npath = '$.items'\nmatch_by = 'sku'",
        order(&[("a", 1)]),
        &order(&[("z", 1)]),
    );
    assert_eq!(by_key, ["missed $.items[0]", "invented $.items[0]"]);
}

#[test]
fn a_missing_line_fails_its_critical_fields_without_being_counted_again() {
    let schema = json!({"properties": {"items": {"items": {"properties": {"n": {}}}}, "note": {}}});
    let suite =
        suite_of("[[fields]]\npath = '$.items[*].sku'\ncritical = true", &schema, &[order(&[("a", 1)])]);
    let judge = Judge::new(&suite).unwrap();
    let missing = verdict(&suite, &order(&[]));
    let faults: Vec<_> =
        missing.faults.iter().map(|f| (&*judge.fields()[f.field].path, f.kind, f.inherited)).collect();
    let missed = FaultKind::Missed;
    assert_eq!(
        faults,
        [("$.items", missed, false), ("$.items[*].sku", missed, true), ("$.items[*].n", missed, true)]
    );
    assert_eq!(missing.critical, Some(false));
    assert_eq!(verdict(&suite, &order(&[("a", 2)])).critical, Some(true));
}

#[test]
fn assignment_is_optimal_where_a_greedy_match_fails() {
    compares(
        "unordered = true\ncompare = 'number'\ntolerance = 1",
        "[2, 1]",
        &["[2, 3]"],
        &["[3, 3]", "[1]"],
    );
    compares("unordered = true", "[1, 1, 2]", &["[2, 1, 1]"], &["[1, 2, 2]"]);
}

#[test]
fn wildcards_reach_maps_and_any_depth() {
    let settings =
        "[[fields]]\npath = '$..id'\ncompare = 'ignore'\n[[fields]]\npath = '$.prices.*'\ncompare = 'number'";
    let key = json!({"id": 1, "prices": {"a": 1}, "inner": [{"id": 2, "x": 1}]});
    let answer = json!({"id": 7, "prices": {"a": "1.0"}, "inner": [{"id": 8, "x": 2}]});
    assert_eq!(differences(settings, key, &answer), ["wrong $.inner[0].x"]);
}

#[test]
fn the_review_flag_is_read_from_the_answer_and_from_the_key() {
    let suite = suite_of("review_flag = '$.r'", &json!({}), &[json!({"r": true}), json!({"r": false})]);
    let judge = Judge::new(&suite).unwrap();
    assert_eq!([judge.needs_review(0), judge.needs_review(1)], [Some(true), Some(false)]);
    let flags = [r#"{"r": true}"#, r#"{"r": false}"#, "r"].map(|text| judge.judge(0, text).review);
    assert_eq!(flags, [Some(true), Some(false), None]);
}

#[test]
fn a_deep_reply_to_a_recursive_union_fails_without_every_branch_being_listed() {
    let list = json!({"type": "array", "items": {"$ref": "#"}});
    let suite = suite_of("", &json!({"anyOf": [list, list]}), &[json!([])]);
    let (judge, text) = (Judge::new(&suite).unwrap(), format!("{}1{}", "[".repeat(60), "]".repeat(60)));
    assert_eq!(judge.judge(0, &text).schema, Some(false));
    assert_eq!(judge.explain(0, &text).failed_keywords, ["anyOf"]);
}

#[test]
fn a_limit_of_ours_is_reported_as_ours() {
    let suite = suite_of("", &json!({"pattern": "^(?=a)(a|aa)+\\1$"}), &[json!("aa")]);
    let judge = Judge::new(&suite).unwrap();
    for text in [format!("\"{}b\"", "a".repeat(60)), "1e999999999".to_owned(), "[".repeat(100_000)] {
        let verdict = judge.judge(0, &text);
        assert!(verdict.unjudged.is_some() && verdict.schema.is_none(), "{verdict:?}");
    }
}
