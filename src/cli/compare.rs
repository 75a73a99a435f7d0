//! `jsonassay compare`.

use super::{Exit, FormatArgs, Places};
use crate::analysis::{Asked, Comparison, Judged, Standing};
use crate::error::{Error, Result};
use crate::report::ComparisonReport;
use crate::suite::View;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, an approved name or `latest`. Alone, its candidates are compared
    run: String,
    /// A later run, to be checked for regressions against the first
    new: Option<String>,
    /// Hold every candidate against this one [default: the largest weights of its model, or its own name]
    #[arg(long, value_name = "CANDIDATE")]
    against: Option<String>,
    /// The view that decides [default: the suite's]
    #[arg(long)]
    view: Option<View>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    format: FormatArgs,
}

/// How much worse is too much.
#[derive(clap::Args)]
pub struct Limits {
    /// The largest loss that still passes: 0.05 is five points [default: the suite's]
    #[arg(long, value_name = "SHARE", value_parser = margin)]
    pub margin: Option<f64>,
    /// Also call it a regression when requests take more than this many times as long, such as 1.25
    #[arg(long, value_name = "RATIO", value_parser = slowdown)]
    pub max_slowdown: Option<f64>,
}

fn margin(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|&share| share > 0.0 && share < 1.0);
    share.ok_or("a margin lies between 0 and 1: write five points as 0.05")
}

fn slowdown(text: &str) -> Result<f64, &'static str> {
    let ratio = text.parse().ok().filter(|&ratio: &f64| ratio >= 1.0 && ratio.is_finite());
    ratio.ok_or("give a ratio of 1 or more: write 25% slower as 1.25")
}

pub fn execute(args: Args, places: &Places) -> Result<Exit> {
    let Limits { margin, max_slowdown } = args.limits;
    let first = places.runs().open(&args.run)?;
    let against = args.against.or(first.plan.against.clone().filter(|_| args.new.is_none()));
    let asked = Asked { margin, max_slowdown, view: args.view, against };
    let second = args.new.map(|new| places.runs().open(&new)).transpose()?;
    if second.is_none() && first.plan.candidates.len() * first.plan.protocol.modes.len() == 1 {
        return Err(Error::input(format!("the run {} has one candidate in one mode", first.plan.id))
            .help("name a second run, as in `jsonassay compare OLD NEW`"));
    }
    let (old, new) = second.as_ref().map_or((None, &first), |second| (Some(&first), second));
    let new = Judged::new(new, &new.plan.suite)?;
    let comparison = match old {
        Some(old) => Comparison::of_runs(old, &new, &asked)?,
        None => Comparison::of_candidates(&new, &asked)?,
    };
    args.format.print(&ComparisonReport { comparison: &comparison, old, new: &new })?;
    Ok(Standing::from(comparison.verdict).into())
}
