//! `jsonassay approve`.

use super::{Exit, Places, output};
use crate::analysis::{Assessment, Judged, Standing, Status};
use crate::error::{Error, Result};
use crate::report::terminal::{self, WARNING};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A run's folder, its id, an approved name or `latest`
    run: String,
    /// The name that the run goes by from now on, such as prod
    #[arg(long = "as", value_name = "NAME")]
    name: String,
    /// Why it was approved
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn execute(args: Args, places: &Places) -> Result<Exit> {
    let runs = places.runs();
    let run = runs.open(&args.run)?;
    let (id, judged) = (&run.plan.id, Judged::new(&run, &run.plan.suite)?);
    let refusal = match judged.status() {
        Status::Complete => None,
        Status::Incomplete => Some(("is incomplete", format!("finish it first: jsonassay resume {id}"))),
        Status::StoppedEarly => {
            Some(("stopped early, and is partial", "measure again without --stop-early".to_owned()))
        }
    };
    if let Some((why, remedy)) = refusal {
        return Err(Error::input(format!("the run {id} {why}, so it cannot be a baseline")).help(remedy));
    }
    let assessment = Assessment::new(&judged)?;
    let earlier = runs.approvals()?.into_iter().rfind(|earlier| earlier.name == args.name);
    let approval = runs.approve(&run, &args.name, args.note)?;
    output::page(|page| {
        page.heading(&format!("Approved the run {id} as {}", approval.name));
        page.paragraph(&format!("Suite: {}, fingerprint {:.12}", approval.suite, approval.suite_fingerprint));
        approval.manifest.iter().for_each(|manifest| terminal::stack(page, manifest));
        if let Some(earlier) = earlier {
            let (run, date) = (earlier.run, earlier.approved.date_naive());
            page.paragraph(&format!(
                "It takes the place of {run}, approved on {date}, which stays on record."
            ));
        }
        if let Some(sentence) = assessment.sentence.filter(|_| assessment.verdict != Some(Standing::Pass)) {
            page.styled(WARNING, "", &format!("The run did not pass: {sentence}"));
        }
    })?;
    Ok(Exit::Success)
}
