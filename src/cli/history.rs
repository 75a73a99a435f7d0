//! `jsonassay history`.

use super::format::Format;
use super::{Exit, Places, output};
use crate::analysis::History;
use crate::error::Result;
use crate::report::{json, terminal};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, value_name = "F")]
    format: Format,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    let history = History::of(&places.runs())?;
    match args.format {
        Format::Table => output::page(|page| terminal::history(page, &history))?,
        Format::Json => output::write(|out| json::document(out, &history))?,
        Format::Jsonl => {
            history.unreadable.iter().for_each(|why| output::message(why));
            output::write(|out| history.runs.iter().try_for_each(|run| json::line(out, run)))?;
        }
    }
    Ok(Exit::Success)
}
