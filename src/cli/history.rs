//! `jsonassay history`.

use super::{Exit, FormatArgs, Places};
use crate::analysis::History;
use crate::error::Result;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    format: FormatArgs,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    args.format.print(&History::of(&places.runs())?)?;
    Ok(Exit::Success)
}
