//! Judging stored answers with another suite, which is sound only where the questions are the same.

use std::collections::HashMap;

use super::Judged;
use crate::error::{Error, Result};
use crate::record::Plan;
use crate::suite::{Case, Suite};
use crate::words::{count, some_of};

impl Judged<'_> {
    pub fn is_rejudged(&self) -> bool {
        !std::ptr::eq(self.suite, &self.run.plan.suite)
    }
}

/// Refuses a suite in which anything that the model saw has changed.
pub fn ensure_same_questions(plan: &Plan, suite: &Suite) -> Result<()> {
    let refuse = |what: String| {
        Err(Error::input(format!("the suite cannot judge the run {}: {what}", plan.id)).help(
            "the model never saw that, so make a new run; keys, comparators and rules may change freely",
        ))
    };
    let stored = &plan.suite;
    let now: HashMap<&str, &Case> = suite.cases.iter().map(|case| (case.id.as_str(), case)).collect();
    let asked = plan.case_indices().into_iter().map(|case| &stored.cases[case]);
    let pairs: Vec<(&Case, &Case)> =
        asked.filter_map(|old| Some((old, *now.get(old.id.as_str())?))).collect();
    if pairs.is_empty() {
        return refuse("it has none of the run's cases".to_owned());
    }
    let same_schema = |old, new| {
        stored.schema(old) == suite.schema(new) && stored.server_schema(old) == suite.server_schema(new)
    };
    let checks: [(&str, &dyn Fn(_, _) -> bool); 2] = [
        ("schema", &same_schema),
        ("input", &|old, new| stored.contract_fingerprint(old) == suite.contract_fingerprint(new)),
    ];
    for (part, is_same) in checks {
        let changed: Vec<&str> =
            pairs.iter().filter(|(old, new)| !is_same(old, new)).map(|(old, _)| &*old.id).collect();
        if !changed.is_empty() {
            return refuse(format!(
                "the {part} of {} has changed ({})",
                count(changed.len(), "case"),
                some_of(&changed)
            ));
        }
    }
    for prompt in plan.candidates.iter().map(|candidate| plan.prompt_of(candidate)) {
        if suite.prompter(prompt).is_err()
            || stored.prompt_fingerprint(prompt) != suite.prompt_fingerprint(prompt)
        {
            return refuse("the prompt has changed".to_owned());
        }
    }
    Ok(())
}
