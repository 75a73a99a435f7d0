//! Lints a suite and tests its judge. No I/O.

mod cases;
mod fabricate;
mod keys;
mod paths;
mod prompts;
mod report;
mod rewrite;
mod schemas;

pub use report::{Finding, Report, Severity};

use crate::judge::Judge;
use crate::suite::Suite;

/// Finds what would make a run's numbers wrong, and what would make them weak.
pub fn check(suite: &Suite) -> Report {
    let mut report = Report::default();
    cases::check(suite, &mut report);
    prompts::check(suite, &mut report);
    match Judge::new(suite) {
        Ok(judge) => {
            schemas::check(suite, &judge, &mut report);
            paths::check(suite, &judge, &mut report);
            let sound = keys::check(suite, &judge, &mut report);
            fabricate::check(suite, &judge, &sound, &mut report);
        }
        Err(error) => report.error("judge", &suite.origin.file, error),
    }
    report.finish()
}

/// The place of one of `suite.toml`'s tables. A stored suite has no lines.
fn table_place(suite: &Suite, lines: &[usize], index: usize) -> String {
    lines
        .get(index)
        .map_or_else(|| format!("suite `{}`", suite.name), |line| format!("{}:{line}", suite.origin.file))
}
