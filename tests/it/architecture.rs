//! Data flows one way: a module imports only the modules that `lib.rs` declares above it.

use std::path::{Path, PathBuf};

use regex::Regex;

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

fn each_source(module: &str, mut check: impl FnMut(&Path, &str)) {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
    assert!(!files.is_empty(), "{module}");
    files.iter().for_each(|file| check(file, &std::fs::read_to_string(file).unwrap()));
}

fn modules() -> Vec<&'static str> {
    include_str!("../../src/lib.rs")
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'))
        .collect()
}

#[test]
fn no_module_imports_one_below_it() {
    let (modules, import) = (modules(), Regex::new(r"crate::(\w+|\{)").unwrap());
    for (index, module) in modules.iter().enumerate() {
        each_source(module, |file, text| {
            for found in import.captures_iter(text) {
                assert!(
                    &found[1] != "{" && !modules[index + 1..].contains(&&found[1]),
                    "{file:?} has {}",
                    &found[0]
                );
            }
        });
    }
}

#[test]
fn the_judge_the_check_and_the_statistics_do_no_input_or_output() {
    let io = Regex::new(r"std::(fs|io|net|process|env)|tokio|crate::files").unwrap();
    for module in ["judge", "check", "stats"] {
        each_source(module, |file, text| assert_eq!(io.find(text), None, "{file:?}"));
    }
}

#[test]
fn only_the_command_line_prints() {
    let printing = Regex::new(r"\be?print(ln)?!|\bstd(out|err)\(\)").unwrap();
    for module in modules().into_iter().filter(|&module| module != "cli") {
        each_source(module, |file, text| assert_eq!(printing.find(text), None, "{file:?}"));
    }
}
