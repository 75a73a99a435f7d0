//! The flags of `run` that hold it against an earlier run, or against one of its candidates.

use super::compare::Limits;
use super::output;
use crate::analysis::ensure_comparable;
use crate::error::{Error, Result, suggest};
use crate::record::{Baseline, Plan, Protocol, Run};

#[derive(clap::Args)]
#[command(next_help_heading = "Baseline")]
pub struct BaselineArgs {
    /// Compare with this run. It gives the suite, cases, manifest, protocol and seed, unless you do
    #[arg(long, value_name = "RUN")]
    pub baseline: Option<String>,
    /// Compare the other candidates with this one, as for two releases side by side
    #[arg(long, value_name = "CANDIDATE", conflicts_with = "baseline")]
    against: Option<String>,
    /// Measure the live stack with the manifest's settings, even if it differs: for the day of an upgrade
    #[arg(long, requires = "baseline")]
    pub refreeze: bool,
    /// Measure one round, and stop each pair as soon as its verdict is settled
    #[arg(long, requires = "baseline", conflicts_with_all = ["max_slowdown", "cold"])]
    stop_early: bool,
    #[command(flatten)]
    limits: Limits,
}

impl BaselineArgs {
    /// No second test may follow the first round, so later rounds would decide nothing.
    pub fn shorten(&self, protocol: Protocol) -> Protocol {
        if self.stop_early { Protocol { repeats: 1, cold: 0, ..protocol } } else { protocol }
    }

    fn reference(&self, candidates: &[String]) -> Result<Option<String>> {
        match &self.against {
            Some(name) if !candidates.contains(name) => {
                Err(Error::input(format!("there is no candidate `{name}`"))
                    .help(suggest(name, candidates.iter().map(String::as_str))))
            }
            Some(_) if candidates.len() == 1 => Err(Error::input("--against needs a second candidate")
                .help("add another --model, or compare with an earlier run through --baseline")),
            name => Ok(name.clone()),
        }
    }

    /// Fixes the terms in the plan. Gives it with the cases that a verdict could rest on, as positions in its suite.
    pub fn apply(&self, plan: Plan, baseline: Option<&Run>) -> Result<(Plan, Vec<usize>)> {
        let Limits { margin, max_slowdown } = self.limits;
        let Some(baseline) = baseline else {
            if margin.or(max_slowdown).is_some() {
                return Err(Error::input("--margin and --max-slowdown need a run to compare with")
                    .help("add --baseline RUN, or set `margin` under [regression] in the suite"));
            }
            let cases = plan.case_indices();
            return Ok((Plan { against: self.reference(&plan.candidates)?, ..plan }, cases));
        };
        let (cases, unpaired) = ensure_comparable(baseline, &plan)?;
        for unpaired in unpaired.iter().filter(|unpaired| !unpaired.in_old) {
            output::message(&format!("Not to be compared: {}.", unpaired.text));
        }
        if self.stop_early && !plan.suite.accept.is_empty() {
            output::message("The suite's criteria stay inconclusive for a pair that stops early.");
        }
        let terms =
            Baseline { run: baseline.plan.id.clone(), margin, max_slowdown, stop_early: self.stop_early };
        Ok((plan.held_against(terms), cases))
    }
}
