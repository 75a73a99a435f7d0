//! Renders every prompt, so that an undefined variable stops a run before it starts.

use std::collections::HashSet;

use super::Report;
use super::cases::place;
use crate::error::Result;
use crate::suite::{BUILT_IN_PROMPT, Case, Prompter, Suite};

pub(super) fn check(suite: &Suite, report: &mut Report) {
    let file = &suite.origin.file;
    for (name, prompt) in &suite.prompts {
        let prompter = match suite.prompter(Some(name)) {
            Ok(prompter) => prompter,
            Err(error) => return report.error("prompt", file, error),
        };
        // Only the variables and the schema can make a template fail for one case and not for another.
        let mut seen = HashSet::new();
        let count = if name == BUILT_IN_PROMPT { 1 } else { usize::MAX };
        for case in suite.cases.iter().filter(|&case| seen.insert((case.schema, &case.vars))).take(count) {
            if let Err(error) = render(suite, &prompter, case) {
                report.error("prompt", &place(suite, case), error);
            }
        }
        let Some(case) = suite.cases.first() else { return };
        if prompter.warmup(suite, case, 0).is_ok_and(|other| prompter.messages(suite, case) == Ok(other)) {
            let message = format!("the prompt `{name}` never shows the model the input");
            let help = "put {{ input }}, with double braces, in its user template";
            if case.vars.is_empty() || prompt.user.contains("{input}") {
                report.fault("no input", file, message, help);
            } else {
                report.advise("only vars", file, message, help);
            }
        }
    }
    if !suite.examples.is_empty() && !suite.prompts.values().any(|prompt| prompt.examples) {
        let help = "your own prompt is sent as written: set examples = true in it to send them first";
        report.advise("examples", file, "no prompt uses the [[examples]]".to_owned(), help);
    }
}

fn render(suite: &Suite, prompter: &Prompter, case: &Case) -> Result<()> {
    prompter.messages(suite, case)?;
    prompter.retry(suite, case, &[], "", "").map(drop)
}
