//! `jsonassay probe`.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::measure::interrupted;
use super::server_args::ServerArgs;
use super::{Exit, FormatArgs, Places, output, verify};
use crate::environment::{Hashing, Manifest, Stack};
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::probe::{Catalogue, Comparison, Limits, Progress, Record, Report, Subject, probe};
use crate::report::text::visible;
use crate::suite;
use crate::words::count;

const ASKING: [&str; 7] = ["suite", "model", "env", "candidate", "keyword", "probes", "allow_crash"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Probe this suite's own schemas, in place of the built-in keywords
    suite: Option<String>,
    /// A model, or a named candidate with settings: new=qwen3:8b,url=host:11435. May be repeated
    #[arg(long, value_name = "SPEC", conflicts_with = "env")]
    model: Vec<String>,
    /// A manifest from `freeze`. Nothing is sent if the stack differs from it
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// Only these candidates
    #[arg(long, value_name = "NAME")]
    candidate: Vec<String>,
    /// Only the probes of these keywords, such as pattern,maxLength
    #[arg(long, value_delimiter = ',', conflicts_with = "suite")]
    keyword: Vec<String>,
    /// Your own probes, one on each line, in place of the built-in ones
    #[arg(long, value_name = "FILE", conflicts_with = "suite")]
    probes: Option<PathBuf>,
    /// Where no private copy of the server can be started, send it even what may kill it
    #[arg(long)]
    allow_crash: bool,
    /// The limit for one request
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "120s")]
    timeout: Duration,
    /// Print a stored probe: its id, its file, `latest` or `previous`
    #[arg(long, value_name = "PROBE", conflicts_with_all = ASKING)]
    show: Option<String>,
    /// Print what changed between two stored probes
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ASKING, conflicts_with = "show")]
    compare: Vec<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    server: ServerArgs,
}

pub async fn execute(args: Args, places: &Places) -> Result<Exit> {
    args.format.ensure_private()?;
    let probes = places.probes();
    if let [old, new] = args.compare.as_slice() {
        let comparison = Comparison::new(&Report::new(&probes.open(old)?), &Report::new(&probes.open(new)?))?;
        return args.format.print(&comparison).map(|()| Exit::Success);
    } else if let Some(name) = &args.show {
        return publish(&probes.open(name)?, args.format, places).map(|report| exit(&report));
    }
    let suite = args.suite.as_deref().map(suite::load).transpose()?;
    let catalogue = args.probes.as_deref().map_or_else(|| Ok(Catalogue::built_in()), Catalogue::read)?;
    let catalogue = catalogue.select(&args.keyword)?;
    let subject = suite.as_ref().map_or(Subject::Keywords(&catalogue), Subject::Suite);
    let record = tokio::select! {
        record = ask(&args, subject, places) => record?,
        () = interrupted() => {
            output::message("Interrupted. Nothing was stored.");
            return Ok(Exit::Interrupted);
        }
    };
    let stored = probes.store(&record);
    let report = publish(&record, args.format, places)?;
    output::message(&format!("The probe is in {}", stored?.display()));
    // A death that the user allowed is a finding like any other.
    let is_lost = !args.allow_crash && report.candidates.iter().any(|candidate| candidate.server_lost);
    Ok(if is_lost { Exit::Unavailable } else { exit(&report) })
}

fn exit(report: &Report) -> Exit {
    if report.schemas.iter().any(|schema| schema.fails) { Exit::Failed } else { Exit::Success }
}

async fn ask(args: &Args, subject: Subject<'_>, places: &Places) -> Result<Record> {
    let stack = match &args.env {
        Some(file) => {
            let manifest = args.server.applied_to(Manifest::read(file)?)?.select(&args.candidate)?;
            verify::verified(&manifest, file).await?
        }
        None if args.model.is_empty() => {
            return Err(Error::input("there is no model to ask")
                .help("name one with --model, or a manifest with --env"));
        }
        None => {
            let manifest = args.server.manifest_of(&args.model, None)?.select(&args.candidate)?;
            Stack::freeze(manifest, Hashing::Skip).await?
        }
    };
    places.probes().prepare()?;
    let style =
        ProgressStyle::with_template("{bar:20} {pos}/{len} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let noun = if args.suite.is_some() { "schema" } else { "probe" };
    let show = |progress: Progress| match progress {
        Progress::Waiting { reason } => bar.suspend(|| output::message(&format!("Waiting for {reason}"))),
        Progress::Trying { candidate, done, total, next } => {
            if done == 0 {
                bar.suspend(|| output::message(&format!("Trying {} on {candidate}", count(total, noun))));
            }
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(visible(next));
        }
    };
    probe(&stack, subject, Limits { timeout: args.timeout, allow_crash: args.allow_crash }, &show).await
}

/// Saves each offered schema, and prints the report.
fn publish(record: &Record, format: FormatArgs, places: &Places) -> Result<Report> {
    let mut report = Report::new(record);
    let offers = report.schemas.iter_mut().filter_map(|schema| schema.offer.as_mut());
    for (offer, number) in offers.zip(1..) {
        let path = places.reports().join(format!("probe-{}/server-schema-{number}.json", record.id()));
        write_atomically(&path, format!("{:#}\n", offer.server_schema).as_bytes())?;
        offer.file = Some(path.display().to_string());
    }
    format.print(&report)?;
    Ok(report)
}
