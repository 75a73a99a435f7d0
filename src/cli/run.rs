//! `jsonassay run`.

use std::path::PathBuf;

use super::baseline::BaselineArgs;
use super::measure::{MeasureArgs, measure};
use super::server_args::ServerArgs;
use super::{Exit, Places, output, suite_arg, verify};
use crate::analysis::reach;
use crate::environment::{Hashing, Manifest, Stack};
use crate::error::{Error, Result};
use crate::record::{Journal, Plan, Protocol, Selection};
use crate::runner::{first_request, preflight};
use crate::suite::{DEFAULT_SUITE, Mode, ProtocolDefaults, Split, Suite};
use crate::words::count;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder, a suite.toml, or the name of a built-in suite [default: the baseline's, or support-tickets]
    suite: Option<String>,
    /// A model, or a named candidate with settings: fast=qwen3:8b,think=false,temperature=0. May be repeated
    #[arg(long, value_name = "SPEC", conflicts_with = "env")]
    model: Vec<String>,
    /// A manifest from `freeze`. The run is refused if the stack differs from it
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// Only these candidates
    #[arg(long, value_name = "NAME")]
    candidate: Vec<String>,
    /// How many requests are in flight at once, with --model [default: 1]
    #[arg(long, value_name = "N", conflicts_with = "env")]
    concurrency: Option<u32>,
    /// Print the first request and the number of requests, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Send a schema even if it is known to crash the whole server
    #[arg(long)]
    allow_crash: bool,
    #[command(flatten)]
    measure: MeasureArgs,
    #[command(flatten)]
    protocol: ProtocolArgs,
    #[command(flatten)]
    against: BaselineArgs,
    #[command(flatten)]
    server: ServerArgs,
}

/// Each overrides the suite's `[protocol]`.
#[derive(clap::Args)]
#[command(next_help_heading = "Protocol")]
struct ProtocolArgs {
    /// The modes to measure [default: free,constrained]
    #[arg(long, value_delimiter = ',')]
    modes: Option<Vec<Mode>>,
    /// How many rounds ask every case [default: 3]
    #[arg(long, value_name = "N")]
    repeats: Option<u32>,
    /// The most attempts for one request, the first included [default: 2]
    #[arg(long, value_name = "N")]
    attempts: Option<u32>,
    /// Unscored requests before each mode's cases [default: 1]
    #[arg(long, value_name = "N")]
    warmup: Option<u32>,
    /// The limit for one attempt [default: 120s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// Fixes the order and the sampling seeds [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Also measure this many cold starts for each candidate and mode
    #[arg(long, value_name = "N")]
    cold: Option<u32>,
    /// The splits to ask [default: eval,regression]
    #[arg(long, value_delimiter = ',')]
    split: Option<Vec<Split>>,
    /// Only the cases of these families
    #[arg(long, value_name = "NAME")]
    family: Option<Vec<String>>,
    /// At most this many cases, taken from each family in turn
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl ProtocolArgs {
    fn over(&self, base: Protocol) -> Result<Protocol> {
        let Self { repeats, attempts, warmup, seed, cold, .. } = *self;
        let (modes, timeout) = (self.modes.clone(), self.timeout.clone());
        let protocol =
            base.overridden(&ProtocolDefaults { modes, repeats, attempts, warmup, timeout, seed, cold })?;
        let selection = Selection {
            splits: self.split.clone().unwrap_or(protocol.selection.splits),
            families: self.family.clone().unwrap_or(protocol.selection.families),
            limit: self.limit.or(protocol.selection.limit),
        };
        Ok(Protocol { selection, ..protocol })
    }
}

pub async fn execute(args: Args, places: &Places) -> Result<Exit> {
    args.measure.format.ensure_private()?;
    let baseline = args.against.baseline.as_deref().map(|name| places.runs().open(name)).transpose()?;
    let earlier = baseline.as_ref().map(|run| &run.plan);
    let suite = match (&args.suite, earlier) {
        (None, Some(plan)) => plan.suite.clone(),
        (name, _) => suite_arg::load_checked(name.as_deref().unwrap_or(DEFAULT_SUITE))?,
    };
    let protocol = args.against.shorten(args.protocol.over(default_protocol(&suite, earlier)?)?);
    let cases = protocol.selection.apply(&suite)?;
    let manifest = chosen_manifest(&args, &suite, earlier)?;
    let names = manifest.candidates.iter().map(|candidate| candidate.name.clone()).collect();
    let (plan, deciding) = args.against.apply(Plan::new(suite, protocol, names, cases), baseline.as_ref())?;

    let stack = stack(&args, manifest).await?;
    let plan = Plan { manifest: Some(stack.manifest.clone()), tolerated: stack.tolerated.clone(), ..plan };
    preflight(&plan, &stack, args.allow_crash)?;
    if args.dry_run || baseline.is_some() {
        let deciding: Vec<_> = deciding.into_iter().map(|case| &plan.suite.cases[case]).collect();
        reach(&deciding, plan.margin_under(&plan.suite), &plan.suite.accept)
            .iter()
            .for_each(|line| output::message(line));
    }
    if args.dry_run {
        return dry_run(&plan, &stack);
    }
    std::fs::create_dir_all(places.reports())
        .map_err(|cause| Error::cannot_write(places.reports(), &cause))?;
    let run = places
        .runs()
        .create(plan, |_, folder| baseline.map_or(Ok(()), |run| run.keep_as_baseline_of(folder)))?;
    measure(&run, &stack, Journal::open(&run)?, &args.measure, places).await
}

/// What holds where no flag says otherwise. Of answers made elsewhere, only the modes and cases are known.
fn default_protocol(suite: &Suite, baseline: Option<&Plan>) -> Result<Protocol> {
    let own =
        || Protocol::standard().overridden(&suite.protocol).map_err(|error| error.at(&suite.origin.file));
    match baseline {
        None => own(),
        Some(Plan { manifest: Some(_), protocol, .. }) => Ok(protocol.clone()),
        Some(Plan { protocol: Protocol { modes, selection, .. }, .. }) => {
            Ok(Protocol { modes: modes.clone(), selection: selection.clone(), ..own()? })
        }
    }
}

fn chosen_manifest(args: &Args, suite: &Suite, baseline: Option<&Plan>) -> Result<Manifest> {
    let manifest = match (&args.env, baseline.and_then(|plan| plan.manifest.clone())) {
        (Some(file), _) => args.server.applied_to(Manifest::read(file)?)?,
        (None, Some(mut manifest)) => {
            for server in manifest.all_servers_mut() {
                server.concurrency = args.concurrency.unwrap_or(server.concurrency);
            }
            if args.model.is_empty() {
                args.server.applied_to(Manifest::new(manifest.server, manifest.candidates)?)?
            } else {
                args.server.manifest_on(manifest.server, &args.model)?
            }
        }
        (None, None) if args.model.is_empty() => {
            let why = if baseline.is_some() { ", as the baseline's answers were made elsewhere" } else { "" };
            return Err(Error::input(format!("there is no model to measure{why}"))
                .help("name one with --model, or a manifest with --env"));
        }
        (None, None) => args.server.manifest_of(&args.model, args.concurrency)?,
    };
    let manifest = manifest.select(&args.candidate)?;
    for candidate in &manifest.candidates {
        suite
            .prompter(candidate.prompt.as_deref())
            .map_err(|error| error.at(format!("candidate `{}`", candidate.name)))?;
    }
    Ok(manifest)
}

async fn stack(args: &Args, manifest: Manifest) -> Result<Stack> {
    if args.against.refreeze || !args.model.is_empty() {
        return if args.dry_run {
            Stack::preview(manifest).await
        } else {
            Stack::freeze(manifest, Hashing::Read).await
        };
    }
    match &args.env {
        _ if args.dry_run => Stack::unobserved(manifest),
        Some(file) => verify::verified(&manifest, file).await,
        None => {
            let source = format!("the baseline {}", args.against.baseline.as_deref().unwrap_or_default());
            Stack::verify(
                &manifest,
                &source,
                "if the change is meant, add --refreeze to measure and compare it",
            )
            .await
        }
    }
}

fn dry_run(plan: &Plan, stack: &Stack) -> Result<Exit> {
    let ((address, body), protocol) = (first_request(plan, stack)?, &plan.protocol);
    let factors = [
        count(plan.cases.len(), "case"),
        count(plan.candidates.len(), "candidate"),
        count(protocol.modes.len(), "mode"),
        count(protocol.repeats, "repeat"),
    ];
    let cold = if protocol.cold > 0 {
        format!(", and {} each", count(protocol.cold, "cold start"))
    } else {
        String::new()
    };
    output::message(&format!(
        "Nothing is sent. With --seed {}, the first request to {address} would be:",
        protocol.seed
    ));
    output::write(|out| {
        writeln!(
            out,
            "{body}\n{}: {}{cold}, before warm-ups and retries",
            count(plan.requests, "request"),
            factors.join(" x ")
        )
    })?;
    Ok(Exit::Success)
}
