//! `jsonassay resume`.

use super::measure::{MeasureArgs, measure};
use super::server_args::ServerArgs;
use super::{Exit, Places, output, report};
use crate::analysis::{Judged, Status};
use crate::environment::Stack;
use crate::error::Result;
use crate::record::{Event, Journal};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, or `latest`
    run: String,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn execute(args: Args, places: &Places) -> Result<Exit> {
    args.measure.format.ensure_private()?;
    let run = places.runs().open(&args.run)?;
    let journal = Journal::open(&run)?;
    let unfinished = Judged::new(&run, &run.plan.suite)?.status() == Status::Incomplete;
    let Some(manifest) = run.plan.manifest.clone().filter(|_| unfinished) else {
        output::message(&format!("The run {} is already finished.", run.plan.id));
        return report::publish(&run, args.measure.format, places);
    };
    let source = format!("the manifest of the run {}", run.plan.id);
    let stack =
        Stack::verify(&args.server.applied_to(manifest)?, &source, "restore that stack, or start a new run")
            .await?;
    journal.note(Event::Resumed { tool_version: env!("CARGO_PKG_VERSION").to_owned() }).await?;
    measure(&run, &stack, journal, &args.measure, places).await
}
