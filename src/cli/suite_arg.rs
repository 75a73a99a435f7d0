//! The `SUITE` argument of the commands that must not work with a faulty one.

use crate::check::check;
use crate::error::{Error, Result};
use crate::suite::{self, Suite};
use crate::words::count;

const FAULTS_SHOWN: usize = 5;

/// A fault is a bad file here, so that a scheduler never reads it as a regression.
pub fn load_checked(name: &str) -> Result<Suite> {
    let suite = suite::load(name)?;
    let report = check(&suite);
    let faults: Vec<_> = report.faults().collect();
    let Some(first) = faults.first() else { return Ok(suite) };
    let error = Error::input(format!("the suite {name} has {}", count(faults.len(), "fault")));
    let shown = faults.iter().take(FAULTS_SHOWN);
    Err(shown
        .fold(error, |error, fault| error.detail(format!("{}: {}", fault.place, fault.message)))
        .help(format!("{}; `jsonassay check {name}` explains each", first.help)))
}
