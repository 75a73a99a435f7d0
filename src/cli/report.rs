//! `jsonassay report`, and the report that ends `run`, `resume` and `score`.

use std::io;

use super::{Exit, Format, Places, output, suite_arg};
use crate::analysis::{History, Judged, Summary, ensure_same_questions, rows};
use crate::error::Result;
use crate::files::write_atomically;
use crate::record::Run;
use crate::report::{json, terminal};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, an approved name or `latest`
    run: String,
    /// Judge the stored answers again with this suite. The stored run stays as it is
    #[arg(long)]
    suite: Option<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t, value_name = "F")]
    format: Format,
}

pub fn execute(args: &Args, places: &Places) -> Result<Exit> {
    let run = places.runs().open(&args.run)?;
    let other = args.suite.as_deref().map(suite_arg::load_checked).transpose()?;
    if let Some(suite) = &other {
        ensure_same_questions(&run.plan, suite)?;
    }
    let judged = Judged::new(&run, other.as_ref().unwrap_or(&run.plan.suite))?;
    print(&judged, &Summary::new(&judged)?, args.format)
}

/// Prints a run that has just been made, and writes its reports folder.
pub fn publish(run: &Run, format: Format, places: &Places) -> Result<Exit> {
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
    output::message(&format!(
        "The run is in {}, and its reports are in {}",
        run.folder.display(),
        folder.display()
    ));
    Ok(exit)
}

fn print(judged: &Judged, summary: &Summary, format: Format) -> Result<Exit> {
    match format {
        Format::Table => output::page(|page| terminal::run(page, summary))?,
        Format::Json => output::write(|out| json::document(out, summary))?,
        Format::Jsonl => {
            // Rows have no place for these.
            summary.doubts.iter().for_each(|doubt| output::message(&doubt.message));
            summary.assessment.sentence.iter().for_each(|sentence| output::message(sentence));
            output::write(|out| {
                rows(judged).try_for_each(|row| json::line(out, &row.map_err(io::Error::other)?))
            })?;
        }
    }
    Ok(summary.assessment.verdict.map_or(Exit::Success, Exit::from))
}
