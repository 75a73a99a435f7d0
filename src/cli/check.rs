//! `jsonassay check`.

use super::{Exit, output};
use crate::analysis::reach;
use crate::check::{Report, Severity, check};
use crate::error::Result;
use crate::report::terminal::{BAD, GOOD, Page, QUIET, WARNING};
use crate::suite::{self, Split, Suite};
use crate::words::count;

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
    let scored: Vec<_> = suite.cases.iter().filter(|case| case.split != Split::Dev).collect();
    if scored.is_empty() {
        page.bullet("Every case is in dev, so a run needs --split dev.");
    } else {
        reach(&scored, suite.regression.margin, &suite.accept).iter().for_each(|line| page.bullet(line));
    }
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
