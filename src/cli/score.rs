//! `jsonassay score`.

use std::path::PathBuf;

use super::{Exit, Format, Places, report, suite_arg};
use crate::error::Result;
use crate::record::import_answers;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder, a suite.toml, or the name of a built-in suite
    suite: String,
    /// JSON Lines of {"case": ID, "output": RAW TEXT}, with an optional "candidate" and "mode"
    answers: PathBuf,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, value_name = "F")]
    format: Format,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    let run = import_answers(&places.runs(), suite_arg::load_checked(&args.suite)?, &args.answers)?;
    report::publish(&run, args.format, places)
}
