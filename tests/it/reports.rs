//! The formats of a report. What needs a browser is in `tests/browser`.

use std::collections::HashMap;

use jsonassay::analysis::Judged;
use jsonassay::record::Run;
use jsonassay::suite::View;
use serde_json::{Value, json};

use crate::probe::{decode, has};
use crate::support::{Answer, Scripted, Workspace};

const REAL_RUN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");
const HOSTILE: &str = "=cmd()</script><img src=x onerror=alert(1)>]]>|`x`\u{1b}[2J\u{0}\u{202e}\r\n\"";
const SECRETS: [&str; 5] = ["secret-input", "secret-key", "secret-reply", "secret-member", "secret-why"];
/// Each kind of report, of a workspace that holds two runs.
const REPORTS: [&str; 4] = ["report latest", "compare latest", "compare first latest", "history"];

/// Two scored runs in which every name is `name`, and every document holds it.
fn scored(name: &str) -> Workspace {
    let workspace = Workspace::new("");
    let schema =
        json!({"type": "object", "properties": {name: {"type": "string"}}, "additionalProperties": false});
    workspace.write("suite/schema.json", &schema.to_string());
    workspace.write(
        "suite/suite.toml",
        "name = 'people'\ninstructions = 'Extract.'\nschema = 'schema.json'\ncases = 'cases.jsonl'\n\
         [[accept]]\nmetric = 'semantic'\nmin = 0.9\n",
    );
    let ids = [0, 1, 2].map(|number| format!("{name}{number}"));
    let key = json!({name: format!("secret-key{name}")});
    let case = |id| json!({"id": id, "family": name, "input": format!("{id} secret-input"), "expected": key, "why": "secret-why"});
    workspace.write_lines("suite/cases.jsonl", ids.iter().map(case));
    let wrong = [
        json!({name: "secret-reply"}).to_string(),
        json!({"secret-member": 1}).to_string(),
        format!("{name} secret-reply"),
    ];
    let answers = ids.iter().zip(wrong).flat_map(|(id, wrong)| {
        [
            json!({"case": id, "candidate": "plain", "output": key.to_string()}),
            json!({"case": id, "candidate": format!("{name}m"), "output": wrong}),
        ]
    });
    workspace.write_lines("answers.jsonl", answers);
    workspace.run("score suite answers.jsonl").exits(1);
    std::fs::rename(workspace.latest().unwrap(), workspace.path("runs/first")).unwrap();
    workspace.run("score suite answers.jsonl").exits(1);
    workspace
}

fn printed(workspace: &Workspace, arguments: &str) -> String {
    let finished = workspace.run(arguments);
    assert!(matches!(finished.code, Some(0 | 1 | 4)), "{arguments}: {}", finished.stderr);
    finished.stdout
}

fn real(format: &str) -> String {
    let mut command = Workspace::new("").command("report");
    let output = command.current_dir(REAL_RUN).args([".", "--format", format]).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn sheet(text: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().collect::<Result<_, _>>().unwrap()
}

#[test]
fn every_format_gives_the_figures_of_the_json() {
    let summary: Value = serde_json::from_str(&real("json")).unwrap();
    let (markdown, junit) = (real("md"), real("junit").replace("&#x2f;", "/"));
    let mut rows = markdown.lines().filter(|line| line.starts_with("| q"));
    for group in summary["groups"].as_array().unwrap() {
        let counts =
            |metric: &str| format!("{}/{}", group["first"][metric]["count"], group["first"][metric]["of"]);
        let cells: Vec<&str> = rows.next().unwrap().split(" | ").collect();
        assert_eq!(cells[0], format!("| {}", group["candidate"].as_str().unwrap()));
        let name = format!(".{}\" name=\"{} ", group["mode"].as_str().unwrap(), &cells[0][2..]);
        let figures = junit.split(&name).nth(1).unwrap().lines().nth(1).unwrap();
        for (metric, cell) in ["semantic", "silent_wrong", "syntax", "schema"].iter().zip(&cells[1..]) {
            assert!(cell.contains(&format!("%** {} (", counts(metric))), "{metric}: {cell}");
            assert!(figures.contains(&format!("{metric} {} ", counts(metric))), "{metric}: {figures}");
        }
    }
}

#[test]
fn csv_has_the_rows_and_columns_of_jsonl() {
    let (text, lines) = (real("csv"), real("jsonl"));
    assert!(text.starts_with("\u{feff}case,candidate,mode,repeat,attempts,"));
    assert_eq!(sheet(&text).len(), 32);
    for (cells, line) in sheet(&text).iter().zip(lines.lines()) {
        let row: Value = serde_json::from_str(line).unwrap();
        let columns =
            row.as_object().unwrap().values().map(|value| value.as_object().map_or(1, |view| view.len()));
        assert_eq!(cells.len(), columns.sum::<usize>());
        for (column, cell) in cells {
            match column.split('.').fold(&row, |value, key| &value[key]) {
                Value::Null => assert_eq!(cell, ""),
                Value::String(text) => assert_eq!(cell, text),
                Value::Number(number) => assert_eq!(cell.parse().ok(), number.as_f64()),
                other => assert_eq!(*cell, other.to_string()),
            }
        }
    }
}

#[test]
fn every_run_writes_its_page_and_says_where() {
    let workspace = scored("name");
    for (flag, holds_documents) in [("", true), ("--summary-only", false)] {
        let messages = workspace.run(&format!("score suite answers.jsonl {flag}")).stderr;
        let page =
            workspace.read(messages.lines().find_map(|line| line.strip_prefix("Its report is ")).unwrap());
        assert_eq!(page.contains("This file holds the documents"), holds_documents);
        assert_eq!(SECRETS.map(|secret| page.contains(secret)), [holds_documents; 5]);
    }
}

#[test]
fn what_gets_posted_holds_no_input_key_or_reply() {
    let workspace = scored("name");
    for report in REPORTS {
        for format in ["md", "junit", "html --summary-only"] {
            let text = printed(&workspace, &format!("{report} --format {format}"));
            assert!(text.contains("namem"), "{report} {format}");
            assert!(!text.contains("secret") && !text.contains("<script"), "{report} {format}:\n{text}");
        }
    }
    workspace.run("report latest --format csv --summary-only").exits(2).says("hold the replies");
}

#[test]
fn hostile_text_stays_text_in_every_format_and_unchanged_in_json() {
    let workspace = scored(HOSTILE);
    for report in REPORTS {
        for format in ["table", "csv", "md", "junit", "html"] {
            let text = printed(&workspace, &format!("{report} --format {format}"));
            assert!(text.contains("cmd()"), "{report} {format}");
            assert!(!text.contains(['\u{1b}', '\0']), "{report} {format}");
            match format {
                "table" => assert!(!text.contains(['\r', '\u{202e}'])),
                "csv" => {
                    assert!(sheet(&text).iter().flat_map(HashMap::values).all(|cell| !cell.starts_with('=')))
                }
                _ => assert!(
                    !text.contains("<img") && text.matches("</script>").count() <= 2,
                    "{report} {format}"
                ),
            }
        }
        let markdown = printed(&workspace, &format!("{report} --format md"));
        let bars = |line: &&str| line.replace("\\\\", "").replace("\\|", "").matches('|').count();
        for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
            let lines: Vec<&str> = table.lines().collect();
            assert!(lines.iter().all(|line| bars(line) == bars(&lines[1])), "{table}");
        }
    }
    let last = workspace.rows().pop().unwrap();
    assert_eq!(last["case"], format!("{HOSTILE}2"));
    assert_eq!(last["first"]["output"], format!("{HOSTILE} secret-reply"));
}

#[test]
fn junit_fails_what_the_exit_code_fails_and_never_passes_what_is_unsettled() {
    let workspace = scored("name");
    let junit = |arguments, code| workspace.run(&format!("{arguments} --format junit")).exits(code).stdout;
    assert!(junit("report latest", 1).contains(r#"failures="1" errors="0""#));
    assert!(junit("compare first latest", 4).contains(r#"failures="0" errors="2""#));
    assert!(real("junit").contains(r#"failures="0" errors="0""#));
}

#[test]
fn a_group_that_the_server_did_not_constrain_is_marked_in_every_format() {
    let server = Scripted::always_right();
    server.state().canary = Answer::text("Hello.");
    let workspace = Workspace::new(&server.url);
    workspace.suite(["one"]);
    workspace.run("run suite --model a --repeats 1").exits(0);
    for arguments in [
        "report latest --format md",
        "report latest --format junit",
        "report latest --format html --summary-only",
        "history --format html",
    ] {
        assert!(printed(&workspace, arguments).contains("not constrained"), "{arguments}");
    }
    for report in ["report latest", "history"] {
        let rows = sheet(&printed(&workspace, &format!("{report} --format csv")));
        assert_eq!(rows.len(), 2);
        assert!(rows.iter().all(|row| row["constrains"] == if row["mode"] == "free" { "" } else { "no" }));
    }
}

#[test]
fn a_probe_gives_its_findings_in_every_format_and_its_replies_only_with_the_evidence() {
    let server = Scripted::start(|seen, _| {
        if has(seen, "const", "k7\"") {
            Answer::text(format!("secret-reply{HOSTILE}"))
        } else {
            decode(seen, &["minimum"])
        }
    });
    let workspace = Workspace::new(&server.url);
    let probes =
        [("minimum", json!({"type": "integer", "minimum": 98765})), ("const", json!({"const": "k7"}))];
    let line = |(keyword, schema)| json!({"keyword": keyword, "variant": "<img>", "schema": schema, "forbids": [12]});
    workspace.write_lines("probes.jsonl", probes.map(line));
    workspace.run("probe --model a --probes probes.jsonl").exits(0);
    for (format, has_replies) in
        [("md", false), ("junit", false), ("html --summary-only", false), ("html", true), ("csv", true)]
    {
        let text = printed(&workspace, &format!("probe --show latest --format {format}"));
        assert!(text.contains("ignored") && text.contains("dropped") && !text.contains('\u{1b}'), "{text}");
        assert_eq!(text.contains("secret-reply"), has_replies, "{format}");
        assert!(format == "csv" || !text.contains("<img"), "{format}");
        printed(&workspace, &format!("probe --compare latest latest --format {format}"));
    }
}

#[test]
fn an_unfinished_run_says_so_before_it_gives_any_rate() {
    let workspace = Workspace::new("");
    let stored = |file| std::fs::read_to_string(format!("{REAL_RUN}/{file}")).unwrap();
    workspace.write("runs/cut/plan.json", &stored("plan.json"));
    for done in [0, 1] {
        let attempts: String = stored("attempts.jsonl").split_inclusive('\n').take(done).collect();
        workspace.write("runs/cut/attempts.jsonl", &attempts);
        for format in ["md", "junit", "html"] {
            let text = printed(&workspace, &format!("report cut --format {format}"));
            assert!(text.contains(&format!("The run stopped after {done} of 32 requests.")), "{text}");
        }
    }
}

#[test]
fn a_sample_takes_the_failures_first() {
    let run = Run::open(REAL_RUN.into()).unwrap();
    let judged = Judged::new(&run, &run.plan.suite).unwrap();
    let failures = judged.requests.iter().filter(|request| !judged.succeeds(request, View::First)).count();
    assert!((1..judged.requests.len() - 1).contains(&failures));
    let sample = judged.failures_first(View::First, failures + 1);
    let passed: Vec<bool> = sample.iter().map(|request| judged.succeeds(request, View::First)).collect();
    assert_eq!(passed, [vec![false; failures], vec![true]].concat());
}

#[test]
fn tables_fit_80_columns_and_have_colour_only_where_it_is_wanted() {
    let workspace = scored("a-rather-long-name-of-a-model:q4_K_M");
    for report in REPORTS {
        let piped = printed(&workspace, report);
        assert!(!piped.contains('\u{1b}') && piped.lines().all(|line| line.chars().count() <= 80), "{piped}");
        let has_colour = |no_color| {
            let mut command = workspace.command(report);
            command
                .env("CLICOLOR_FORCE", "1")
                .env("NO_COLOR", no_color)
                .output()
                .unwrap()
                .stdout
                .contains(&0x1b)
        };
        assert_eq!(["", "1"].map(has_colour), [true, false]);
    }
}
