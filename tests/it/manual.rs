//! The README and the manual: their commands are accepted, their files load and their links lead somewhere.

use std::path::{Path, PathBuf};

use jsonassay::environment::Manifest;
use regex::Regex;

use crate::support::{Scripted, Workspace};

fn page(name: &str) -> (PathBuf, String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let text = std::fs::read_to_string(&path).unwrap();
    (path, text)
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")).unwrap();
    let names = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".to_owned()])
        .map(|name| page(&name))
        .collect()
}

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    text.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

/// The arguments of each `jsonassay` command, up to a comment, a pipe or a redirection.
fn commands(text: &str) -> Vec<String> {
    let script = blocks(text, "sh").concat().replace("\\\n", " ");
    let arguments =
        script.lines().filter_map(|line| line.strip_prefix("jsonassay ")?.split(['#', '|', '>']).next());
    arguments.map(str::to_owned).collect()
}

#[test]
fn every_command_has_only_flags_that_exist() {
    let work = Workspace::new("");
    let all: Vec<String> = pages().iter().flat_map(|(_, text)| commands(text)).collect();
    assert!(all.len() > 20);
    for arguments in all {
        // The arguments are read in order, so a wrong one is refused before the help is printed.
        work.run(&format!("{arguments} --help")).exits(0);
    }
}

#[test]
fn the_readmes_commands_run_one_after_another() {
    let server = Scripted::always_right();
    for name in ["qwen3:8b-q8_0", "qwen3:8b-q4_K_M"] {
        let model = server.state().model("a").clone();
        server.state().models.insert(name.to_owned(), model);
    }
    let work = Workspace::new(&server.url);
    work.write("schema.json", &page("suites/displacement/schema.json").1);
    for arguments in commands(&page("README.md").1) {
        let finished = work.run(&arguments);
        assert!(matches!(finished.code, Some(0 | 1 | 4)), "{arguments}: {}", finished.stderr);
    }
}

#[test]
fn the_manifest_and_the_answers_that_are_shown_are_read() {
    let work = Workspace::new("");
    work.write("env.toml", blocks(&page("docs/servers.md").1, "toml")[0]);
    assert_eq!(Manifest::read(&work.path("env.toml")).unwrap().candidates.len(), 2);
    work.write("answers.jsonl", blocks(&page("docs/formats.md").1, "json")[0]);
    assert_eq!(work.json("score displacement answers.jsonl")["groups"][0]["first"]["semantic"]["count"], 1);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        heading
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (path, text) in pages() {
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{path:?}: {}", &found[0]);
            if let Some(wanted) = found.get(2) {
                let text = std::fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter_map(|line| line.strip_prefix('#'));
                assert!(
                    headings.any(|heading| anchor(heading.trim_start_matches('#')) == wanted.as_str()),
                    "{path:?}: {}",
                    &found[0]
                );
            }
        }
    }
}

#[test]
fn completions_name_the_commands() {
    Workspace::new("").run("completions bash").exits(0).says("jsonassay").says("--stop-early");
}
