//! `jsonassay report`, and the report that ends `run`, `resume` and `score`.

use super::{Exit, FormatArgs, Places, output, suite_arg};
use crate::analysis::{History, Judged, Summary, ensure_same_questions};
use crate::error::Result;
use crate::files::write_atomically;
use crate::record::Run;
use crate::report::{RunReport, json, terminal};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, an approved name or `latest`
    run: String,
    /// Judge the stored answers again with this suite. The stored run stays as it is
    #[arg(long)]
    suite: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    args.format.ensure_private()?;
    let run = places.runs().open(&args.run)?;
    let other = args.suite.as_deref().map(suite_arg::load_checked).transpose()?;
    if let Some(suite) = &other {
        ensure_same_questions(&run.plan, suite)?;
    }
    let judged = Judged::new(&run, other.as_ref().unwrap_or(&run.plan.suite))?;
    print(&judged, &Summary::new(&judged)?, args.format)
}

/// Prints a run that has just been made, and writes its reports folder.
pub fn publish(run: &Run, format: FormatArgs, places: &Places) -> Result<Exit> {
    let judged = Judged::new(run, &run.plan.suite)?;
    let summary = Summary::new(&judged)?;
    History::remember(&judged, &summary.assessment);
    let exit = print(&judged, &summary, format)?;
    let folder = places.reports_of(run);
    let mut as_json = Vec::new();
    json::document(&mut as_json, &summary).expect("a summary serialises to JSON");
    write_atomically(&folder.join("summary.json"), &as_json)?;
    write_atomically(
        &folder.join("summary.txt"),
        output::plain(|page| terminal::run(page, &summary)).as_bytes(),
    )?;
    let page = folder.join("report.html");
    write_atomically(&page, format.html(&RunReport::new(&judged, &summary))?.as_bytes())?;
    output::message(&format!("The run is in {}", run.folder.display()));
    output::message(&format!("Its report is {}", page.display()));
    Ok(exit)
}

fn print(judged: &Judged, summary: &Summary, format: FormatArgs) -> Result<Exit> {
    format.print(&RunReport::new(judged, summary))?;
    Ok(summary.assessment.verdict.map_or(Exit::Success, Exit::from))
}
