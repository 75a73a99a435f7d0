//! The verdicts that were asked of a run before it began: its criteria, and its comparison.

use serde::Serialize;

use super::{Asked, Comparison, CriterionResult, Doubt, Judged, Standing, Status, criteria};
use crate::error::Result;
use crate::stats::Verdict;

#[derive(Debug, Clone, Serialize)]
pub struct Assessment {
    /// Over the criteria and the comparison. Absent when the run has neither.
    pub verdict: Option<Standing>,
    /// That verdict in words.
    pub sentence: Option<String>,
    pub criteria: Vec<CriterionResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

impl Assessment {
    pub fn new(judged: &Judged) -> Result<Self> {
        let criteria = criteria::results(judged);
        let compare = |baseline| Comparison::of_runs(&baseline, judged, &Asked::default());
        let within = || {
            let against = Some(judged.run.plan.against.clone()?);
            Some(Comparison::of_candidates(judged, &Asked { against, ..Asked::default() }))
        };
        let comparison = judged.run.baseline()?.map(compare).or_else(within).transpose()?;
        let compared = comparison.iter().map(|comparison| Standing::from(comparison.verdict));
        let sentences: Vec<String> = comparison
            .iter()
            .map(|comparison| comparison.sentence.clone())
            .chain(in_words(&criteria))
            .collect();
        Ok(Self {
            verdict: criteria.iter().map(|result| result.verdict).chain(compared).max(),
            sentence: (!sentences.is_empty()).then(|| sentences.join(" ")),
            criteria,
            comparison,
        })
    }

    pub(super) fn doubts(&self, judged: &Judged) -> Vec<Doubt> {
        let compared = self.comparison.iter().flat_map(|comparison| comparison.doubts.iter().cloned());
        doubts_about_terms(judged).into_iter().chain(compared).collect()
    }
}

impl From<Verdict> for Standing {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Regression => Self::Fail,
        }
    }
}

/// A run that is partial by design, and criteria that are not those it began with.
pub(super) fn doubts_about_terms(judged: &Judged) -> Vec<Doubt> {
    let (plan, mut doubts) = (&judged.run.plan, Vec::new());
    if judged.status() == Status::StoppedEarly {
        let message = format!(
            "The run is partial: it stopped early, after {} of {} requests. Its rates cover only the cases \
             that it reached, and a loss tends to look larger than it is.",
            judged.finished, plan.requests
        );
        doubts.push(Doubt { kind: "stopped_early", message });
    }
    let (then, now) = (&plan.suite, judged.suite);
    if !plan.fixed_criteria_of(then) {
        let message = "The margin, view or criteria in the run's plan were edited after the run.".to_owned();
        doubts.push(Doubt { kind: "criteria_changed", message });
    }
    let changed = [
        ("margin was", then.regression.margin != now.regression.margin),
        ("view was", then.regression.view != now.regression.view),
        ("criteria were", then.accept != now.accept),
    ];
    doubts.extend(changed.into_iter().filter(|(_, changed)| *changed).map(|(what, _)| Doubt {
        kind: "criteria_changed",
        message: format!("The suite's {what} changed after the run, with its results already known."),
    }));
    doubts
}

fn in_words(criteria: &[CriterionResult]) -> Option<String> {
    let gravest = criteria.iter().map(|result| result.verdict).max()?;
    let mut alike = criteria.iter().filter(|result| result.verdict == gravest);
    let CriterionResult { label, candidate, mode, found, .. } = alike.next()?;
    let more = match alike.count() {
        0 => String::new(),
        more => format!(", and {more} more of the {} results", criteria.len()),
    };
    Some(match gravest {
        Standing::Pass => "Every criterion holds.".to_owned(),
        Standing::Inconclusive => {
            format!("Not settled for {candidate} in {mode} mode: {label} ({found}){more}.")
        }
        Standing::Fail => format!("Failed by {candidate} in {mode} mode: {label}, with {found}{more}."),
    })
}
