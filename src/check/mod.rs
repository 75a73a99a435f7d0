//! Lints a suite and tests its judge. No I/O.

mod cases;
mod report;

pub use report::{Finding, Report, Severity};

use crate::judge::Judge;
use crate::suite::Suite;

/// Finds what would make a run's numbers wrong, and what would make them weak.
pub fn check(suite: &Suite) -> Report {
    let mut report = Report::default();
    cases::check(suite, &mut report);
    if let Err(error) = Judge::new(suite) {
        report.error("judge", &suite.origin.file, error);
    }
    report.finish()
}
