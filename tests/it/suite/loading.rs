use std::path::Path;

use jsonassay::suite::{self, Suite};
use serde_json::{Value, json};

use super::{assert_refused, faults, load_files, load_with, suite_of, verdict};

const ONE_CASE: (&str, &str) =
    ("cases.jsonl", r#"{"id": "a", "family": "short", "input": "x", "expected": {"n": 1}}"#);

#[test]
fn a_setting_that_cannot_mean_anything_is_refused_with_its_line() {
    for (settings, words) in [
        ("instruction = 'x'", "did you mean `instructions`"),
        ("[[accept]]\nmetric = 'semantics'\nmin = 0.9", "suite.toml:4: there is no metric"),
        ("[[accept]]\nmetric = 'semantic'", "no limit"),
        ("[[accept]]\nmetric = 'semantic'\nmin = 90", "write 90% as 0.9"),
        ("[[accept]]\nmetric = 'semantic'\nmin = 0.9\nfamily = 'shrot'", "did you mean `short`"),
        ("[[accept]]\nmetric = 'semantic'\nmin = 0.9\nfield = '$.total'", "no field `$.total`"),
        ("[[accept]]\nmetric = 'critical'\nmin = 0.9", "without a critical field"),
        ("[regression]\nmargin = 5", "suite.toml:4: `margin` is 5"),
        ("[protocol]\ntimeout = 'soon'", "not a time limit"),
        ("[[fields]]\npath = 'n'", "suite.toml:5: `n` is not a path"),
        ("[[fields]]\npath = '$.n'\ntolerance = 1", "`tolerance` does not apply"),
        ("[[rules]]\nname = 'r'\nmax = '15 cm'", "not a number or a date"),
        ("[prompts.p]\nuser = 'gone.j2'", "cannot read"),
    ] {
        assert_refused(load_with(settings, &json!({}), ONE_CASE, &[]), words);
    }
}

#[test]
fn a_bad_case_is_refused_with_its_line() {
    for (case, words) in [
        (r#"{"id": "b", "input": "x", "expectd": 1}"#, "cases.jsonl:2: unknown key `expectd`"),
        (r#"{"id": "b"}"#, "cases.jsonl:2: the case has no `input`"),
        (r#"{"id": "b", "input": "x",}"#, "cases.jsonl:2:26: expected a key"),
    ] {
        assert_refused(
            load_with("", &json!({}), ("cases.jsonl", &format!("{}\n{case}", ONE_CASE.1)), &[]),
            words,
        );
    }
}

#[test]
fn local_references_are_bundled_into_pointers_that_a_server_follows() {
    let schema =
        json!({"name": "wrapped", "schema": {"properties": {"n": {"$ref": "parts/n.json#/$defs/n"}}}});
    let parts = [
        (
            "parts/n.json",
            r##"{"$id": "n.json", "$defs": {"n": {"$ref": "#/$defs/m"}, "m": {"$ref": "../small.yaml"}}}"##,
        ),
        ("small.yaml", "maximum: 3"),
    ];
    let suite = load_with("", &schema, ONE_CASE, &parts).unwrap();
    let bundled = json!({
        "properties": {"n": {"$ref": "#/$defs/n/$defs/n"}},
        "$defs": {"n": {"$defs": {"n": {"$ref": "#/$defs/n/$defs/m"}, "m": {"$ref": "#/$defs/small"}}}, "small": {"maximum": 3}},
    });
    assert_eq!(suite.server_schema(&suite.cases[0]).to_string(), bundled.to_string());
    assert_eq!(verdict(&suite, &json!({"n": 4})).schema, Some(false));
}

#[test]
fn a_remote_reference_and_a_cycle_are_refused() {
    assert_refused(
        load_with("", &json!({"$ref": "https://example.invalid/s.json"}), ONE_CASE, &[]),
        "nothing is fetched",
    );
    let cycle = json!({"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [{"$ref": "#"}]}}});
    assert_refused(load_with("", &cycle, ONE_CASE, &[]), "is a cycle");
}

#[test]
fn the_draft_comes_from_the_schema_and_formats_are_asserted() {
    let valid = |settings, schema: Value, answer: Value| {
        verdict(&suite_of(settings, &schema, &[json!(1)]), &answer).schema
    };
    let draft4 =
        json!({"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 2, "exclusiveMaximum": true});
    assert_eq!(valid("", draft4, json!(2)), Some(false));
    let draft7 = json!({"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"type": "string"}]});
    assert_eq!(valid("", draft7, json!([1])), Some(false));
    assert_eq!(valid("", json!({"format": "date"}), json!("2027-02-30")), Some(false));
    assert_eq!(valid("assert_formats = false", json!({"format": "date"}), json!("2027-02-30")), Some(true));
}

#[test]
fn the_server_may_get_a_looser_schema_than_the_judge() {
    let suite =
        load_with("server_schema = 's.json'", &json!({"type": "object"}), ONE_CASE, &[("s.json", "{}")])
            .unwrap();
    assert_eq!(suite.server_schema(&suite.cases[0]), &json!({}));
    assert_eq!(verdict(&suite, &json!(1)).schema, Some(false));
}

#[test]
fn a_description_changes_the_suite_but_not_a_cases_contract() {
    let prints = |schema: Value| {
        let suite = suite_of("", &schema, &[json!(1)]);
        (suite.fingerprint(), suite.contract_fingerprint(&suite.cases[0]))
    };
    let plain = prints(json!({"properties": {"title": {"type": "string"}}}));
    let described =
        prints(json!({"title": "T", "properties": {"title": {"description": "d", "type": "string"}}}));
    assert!(plain.0 != described.0 && plain.1 == described.1);
    assert_ne!(plain.1, prints(json!({"properties": {"title": {"type": "number"}}})).1);
}

#[test]
fn a_stored_suite_reads_back_unchanged() {
    for name in suite::built_in_names() {
        let suite = suite::load(name).unwrap();
        let stored: Suite = serde_json::from_str(&serde_json::to_string_pretty(&suite).unwrap()).unwrap();
        assert_eq!(stored.fingerprint(), suite.fingerprint());
    }
    assert_eq!(suite_of("", &json!({}), &[Value::Null]).cases[0].key(), Some(&Value::Null));
}

fn scaffolded(schema: Option<&Path>) -> Suite {
    let files = suite::scaffold("new \"one\"", schema).unwrap();
    let file = |wanted: &str| &files.iter().find(|(name, _)| *name == wanted).unwrap().1;
    let editor =
        jsonschema::validator_for(&serde_json::from_str(file("suite.schema.json")).unwrap()).unwrap();
    editor.validate(&toml::from_str(file("suite.toml")).unwrap()).unwrap();
    let suite = load_files(&files.iter().map(|(name, text)| (*name, &**text)).collect::<Vec<_>>()).unwrap();
    assert_eq!(faults(&suite), [""; 0]);
    suite
}

#[test]
fn a_new_suite_passes_check_and_fits_the_schema_for_editors() {
    assert_eq!(scaffolded(None).cases.len(), 3);
}

#[test]
fn a_suite_made_from_a_pydantic_schema_agrees_with_pydantic() {
    let decimal = json!({"anyOf": [{"type": "number"}, {"type": "string", "pattern": "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"}]});
    let schema = json!({"$ref": "#/$defs/Part", "$defs": {"Part": {"type": "object", "required": ["price"], "properties": {
        "price": decimal,
        "count": {"type": "integer", "default": 5},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/Part"}, "default": []},
    }}}});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, schema.to_string()).unwrap();
    let mut suite = scaffolded(Some(file.path()));
    assert!(suite.cases[0].has_key());

    suite.cases = suite_of("", &schema, &[json!({"price": 1, "count": 5, "parts": [{"price": 12.5}]})]).cases;
    let answer = |count| json!({"price": "1", "parts": [{"price": "12.50", "count": count, "parts": []}]});
    assert_eq!(verdict(&suite, &answer(5)).semantic, Some(true));
    assert_eq!(verdict(&suite, &answer(6)).semantic, Some(false));
}
