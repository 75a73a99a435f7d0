//! `jsonassay check`.

use super::{Exit, output};
use crate::check::{Report, Severity, check};
use crate::error::Result;
use crate::record::Selection;
use crate::report::figures::percent;
use crate::report::terminal::{BAD, GOOD, Page, QUIET, WARNING};
use crate::stats::{cases_to_pass, smallest_margin};
use crate::suite::{self, Split, Suite};
use crate::words::count;

/// A share of cases that change their verdict between two runs, as sampling usually makes some do.
const USUAL_FLIPS: f64 = 0.1;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A folder, a suite.toml, or the name of a built-in suite
    suite: String,
}

pub fn execute(args: &Args) -> Result<Exit> {
    let suite = suite::load(&args.suite)?;
    let report = check(&suite);
    let faults = report.faults().count();
    output::page(|page| {
        contents(page, &suite, &report);
        findings(page, &report);
        page.gap();
        match faults {
            0 => page.styled(GOOD, "", "No faults: the suite is ready to run."),
            _ => {
                page.styled(BAD, "", &format!("{} to mend before the suite can run.", count(faults, "fault")))
            }
        }
    })?;
    Ok(if faults == 0 { Exit::Success } else { Exit::Failed })
}

fn contents(page: &mut Page, suite: &Suite, report: &Report) {
    let size = |split: &Split| suite.cases.iter().filter(|case| case.split == *split).count();
    let splits =
        Split::ALL.iter().filter(|split| size(split) > 0).map(|split| format!("{} {split}", size(split)));
    let splits = splits.collect::<Vec<_>>().join(", ");
    page.heading(&format!("{}: {} ({splits})", suite.name, count(suite.cases.len(), "case")));
    if report.fabricated > 0 {
        let answers = count(report.fabricated, "answer");
        page.bullet(&format!("The judge was tested on {answers} made from the keys: right, equivalent, off the schema and wrong."));
    }
    let scored: usize = Selection::default().splits.iter().map(size).sum();
    match scored {
        0 => page.bullet("Every case is in dev, so a run needs --split dev."),
        _ => page.bullet(&reach(scored as u64, suite.regression.margin)),
    }
}

/// What margin this many cases can settle, and what the suite's own margin would take.
pub(super) fn reach(cases: u64, margin: f64) -> String {
    let points = |flips| (smallest_margin(cases, flips) * 1000.0).ceil() / 10.0;
    let needed = |flips| cases_to_pass(margin, flips).unwrap_or(u64::MAX);
    format!(
        "With {}, a comparison can rule out a loss of {} points if no case flips, and of {} if {}% do. \
         The {}-point margin takes {} and {} cases.",
        count(cases, "case"),
        points(0.0),
        points(USUAL_FLIPS),
        percent(USUAL_FLIPS),
        (margin * 1e6).round() / 1e4,
        needed(0.0),
        needed(USUAL_FLIPS),
    )
}

fn findings(page: &mut Page, report: &Report) {
    for finding in &report.findings {
        page.gap();
        let style = if finding.severity == Severity::Fault { BAD } else { WARNING };
        page.styled(style, &format!("{}: ", finding.severity), &finding.place);
        page.styled(anstyle::Style::new(), "  ", &finding.message);
        page.styled(QUIET, "  help: ", &finding.help);
    }
}
