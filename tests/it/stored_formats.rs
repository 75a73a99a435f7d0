//! What a release has stored opens in every later one. The fixtures are real, and are never rewritten.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::Workspace;

fn with_fixture(name: &str) -> Workspace {
    let work = Workspace::new("");
    for file in
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
    {
        let file = file.unwrap();
        work.write(
            &format!("runs/stored/{}", file.file_name().display()),
            &std::fs::read_to_string(file.path()).unwrap(),
        );
    }
    work
}

#[test]
fn a_run_of_format_1_opens_whole_with_no_server() {
    let work = with_fixture("format-1");
    let summary = work.json("report stored");
    assert_eq!(
        (&summary["status"], &summary["manifest"]["server"]["observed"]["version"]),
        (&json!("complete"), &json!("0.24.0"))
    );
    let counts = |group: &Value| {
        json!([
            group["candidate"],
            group["mode"],
            group["first"]["schema"]["count"],
            group["first"]["semantic"]["count"]
        ])
    };
    let groups = Vec::from_iter(summary["groups"].as_array().unwrap().iter().map(counts));
    assert_eq!(
        json!(groups),
        json!([
            ["q8_0", "free", 5, 2],
            ["q4_K_M", "free", 4, 1],
            ["q8_0", "constrained", 8, 2],
            ["q4_K_M", "constrained", 8, 1]
        ])
    );
    let attempts: u64 = work.rows().iter().map(|row| row["attempts"].as_u64().unwrap()).sum();
    assert_eq!(attempts, work.read("runs/stored/attempts.jsonl").lines().count() as u64);
    work.run("show stored plain-mm").exits(0).says("Move it 10 mm.");
}

#[test]
fn a_run_from_a_later_release_asks_for_an_upgrade() {
    let work = with_fixture("format-1");
    work.write("runs/stored/plan.json", r#"{"format": 99}"#);
    work.run("report stored").exits(2).says("format 99").says("upgrade jsonassay");
}

#[test]
fn a_probe_of_format_1_gives_its_statuses_and_its_offer_with_no_server() {
    let work = with_fixture("probe-format-1");
    let report = work.run("probe --show runs/stored/invoices.json --format json").exits(1).json();
    let counts = json!({"enforced": 50, "ignored": 3, "rejected": 2, "crashed": 3});
    assert_eq!(report["candidates"][0]["counts"], counts);
    assert!(
        work.read(report["schemas"][0]["offer"]["file"].as_str().unwrap()).contains("^[A-Z]{2}-[0-9]{4}$")
    );
}
