//! Lints the set of cases: ids, inputs that leak between splits, and families.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;

use super::Report;
use crate::suite::{Case, Split, Suite};

/// With fewer cases, even a perfect score has a 95% interval that reaches below 70%.
const SMALL_FAMILY: usize = 11;

pub(super) fn place(suite: &Suite, case: &Case) -> String {
    match case.line {
        0 => format!("case `{}`", case.id),
        line => format!("{}:{line}", suite.origin.cases_file),
    }
}

pub(super) fn check(suite: &Suite, report: &mut Report) {
    ids(suite, report);
    inputs(suite, report);
    families(suite, report);
    let file = &suite.origin.cases_file;
    for remark in &suite.origin.remarks {
        report.advise("reading", file, remark.message.clone(), remark.help.clone().unwrap_or_default());
    }
    let keyless = suite.cases.iter().filter(|case| !case.has_key()).count();
    if keyless > 0 {
        let message = format!("{keyless} of {} cases have no answer key", suite.cases.len());
        report.advise(
            "keyless",
            file,
            message,
            "add `expected`: without it, a valid but wrong answer goes unseen",
        );
    }
}

fn ids(suite: &Suite, report: &mut Report) {
    let mut seen = HashMap::with_capacity(suite.cases.len());
    for case in &suite.cases {
        if let Some(first) = seen.insert(&case.id, case) {
            let message = format!("the id `{}` is already used at {}", case.id, place(suite, first));
            report.fault("id", &place(suite, case), message, "give each case an id of its own");
        }
    }
}

/// Equal for texts that differ only in letter case and spacing.
fn gist(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.to_lowercase().split_whitespace().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

fn inputs(suite: &Suite, report: &mut Report) {
    let examples: Vec<u64> = suite.examples.iter().map(|example| gist(&example.input)).collect();
    let mut seen = HashMap::with_capacity(suite.cases.len());
    for case in &suite.cases {
        let gist = gist(&case.input);
        if case.input.trim().is_empty() {
            report.advise(
                "empty",
                &place(suite, case),
                format!("the input of `{}` is empty", case.id),
                "fill it in, unless that is the test",
            );
        }
        if examples.contains(&gist) {
            let message = format!(
                "the input of `{}` is also a few-shot example, so the model is shown the answer",
                case.id
            );
            report.fault("example", &place(suite, case), message, "change the example or the case");
        }
        let first: &Case = seen.entry((gist, case.schema, &case.vars)).or_insert(case);
        if std::ptr::eq(first, case) {
            continue;
        }
        let (here, same) =
            (place(suite, case), format!("`{}` has the same input as `{}`", case.id, first.id));
        if first.split != case.split {
            let message = format!("{same}, so it is in both {} and {}", first.split, case.split);
            report.fault("splits", &here, message, "keep it in one split");
        } else if first.input == case.input {
            let help = "remove one: a copy narrows the intervals without adding evidence, and may be timed from the cache";
            report.advise("copy", &here, same, help);
        }
    }
}

fn families(suite: &Suite, report: &mut Report) {
    let mut sizes: IndexMap<&str, usize> = IndexMap::new();
    let scored = suite.cases.iter().filter(|case| case.split != Split::Dev);
    scored
        .filter_map(|case| case.family.as_deref())
        .for_each(|family| *sizes.entry(family).or_default() += 1);
    for (family, size) in sizes.into_iter().filter(|(_, size)| *size < SMALL_FAMILY) {
        let message = format!(
            "the family `{family}` is too small to conclude from: {size} of the {SMALL_FAMILY} cases needed"
        );
        let help = "add cases or merge families: even a perfect score leaves a true rate under 70% open";
        report.advise("family", &suite.origin.cases_file, message, help);
    }
}
