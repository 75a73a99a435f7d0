//! Agreement with the official JSON-Schema-Test-Suite, when `JSON_SCHEMA_TEST_SUITE` names its
//! `tests/draft2020-12` folder.

use jsonassay::judge::Judge;
use serde_json::{Value, json};

use super::{exact, faults, load_files};

/// These refer to files that the official suite serves over HTTP.
fn needs_remote_file(file: &str, schema: &Value) -> bool {
    let remote = ["\"tree.json", "extendible-dynamic-ref.json", "detached-dynamicref.json", "/metaschema-"];
    file == "refRemote.json" || remote.iter().any(|name| schema.to_string().contains(name))
}

fn assert_agreement(tests: &[(String, Value, Value)]) {
    let case = |((id, schema, _), n): (&(String, Value, Value), usize)| {
        format!("{}\n", json!({"id": format!("{n} {id}"), "input": n, "schema": schema}))
    };
    let cases: String = tests.iter().zip(0..).map(case).collect();
    let settings = "name = 'conformance'\ncases = 'cases.jsonl'\nassert_formats = false";
    let suite = load_files(&[("suite.toml", settings), ("cases.jsonl", &cases)]).unwrap();
    assert_eq!(faults(&suite), [""; 0]);
    let judge = Judge::new(&suite).unwrap();
    for (index, (id, _, test)) in tests.iter().enumerate() {
        assert_eq!(
            judge.judge(index, &test["data"].to_string()).schema,
            test["valid"].as_bool(),
            "{id}: {test}"
        );
    }
}

#[test]
fn each_case_may_bring_its_own_schema_and_no_key() {
    let tests = [(json!(true), true), (json!(false), false), (json!({"multipleOf": 0.1}), true)];
    assert_agreement(
        &tests.map(|(schema, valid)| (schema.to_string(), schema, json!({"data": 0.3, "valid": valid}))),
    );
}

#[test]
fn the_schema_verdict_agrees_with_the_official_tests() {
    let Some(folder) = std::env::var_os("JSON_SCHEMA_TEST_SUITE") else { return };
    let mut tests = Vec::new();
    for file in std::fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|file| file.path().is_file()) {
        let name = file.file_name().into_string().unwrap();
        let groups = exact(&std::fs::read_to_string(file.path()).unwrap());
        for group in
            groups.as_array().unwrap().iter().filter(|group| !needs_remote_file(&name, &group["schema"]))
        {
            let id = format!("{name}: {}", group["description"]);
            let each = group["tests"].as_array().unwrap().iter();
            tests.extend(each.map(|test| (id.clone(), group["schema"].clone(), test.clone())));
        }
    }
    println!("{} tests", tests.len());
    assert_agreement(&tests);
}
