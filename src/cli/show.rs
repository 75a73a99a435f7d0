//! `jsonassay show`.

use super::{Exit, Places, output};
use crate::analysis::case_detail;
use crate::error::Result;
use crate::report::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, an approved name or `latest`
    run: String,
    /// The case's id
    case: String,
    /// Show long prompts and replies whole
    #[arg(long)]
    full: bool,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    let run = places.runs().open(&args.run)?;
    let detail = case_detail(&run, &args.case)?;
    output::page(|page| terminal::case(page, &detail, args.full))?;
    Ok(Exit::Success)
}
