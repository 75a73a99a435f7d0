//! `jsonassay score`.

use std::path::PathBuf;

use super::{Exit, FormatArgs, Places, report, suite_arg};
use crate::error::Result;
use crate::record::import_answers;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder, a suite.toml, or the name of a built-in suite
    suite: String,
    /// JSON Lines of {"case": ID, "output": RAW TEXT}, with an optional "candidate" and "mode"
    answers: PathBuf,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    args.format.ensure_private()?;
    let run = import_answers(&places.runs(), suite_arg::load_checked(&args.suite)?, &args.answers)?;
    report::publish(&run, args.format, places)
}
