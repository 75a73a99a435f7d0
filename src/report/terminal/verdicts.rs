//! What was asked of a run: its comparison, its criteria, and the verdict last.

use super::comparison::{pairs, style_of, terms_and_changes, verdict};
use super::{Page, QUIET};
use crate::analysis::{Assessment, CriterionResult};
use crate::stats::Verdict;

pub(super) fn assessment(page: &mut Page, assessment: &Assessment) {
    if let Some(comparison) = &assessment.comparison {
        match &comparison.old {
            Some(old) => page.heading(&format!("AGAINST THE BASELINE {}", old.run)),
            None => page.heading("THE CANDIDATES AGAINST EACH OTHER"),
        }
        terms_and_changes(page, comparison);
        pairs(page, comparison);
    }
    if !assessment.criteria.is_empty() {
        page.heading("CRITERIA");
    }
    for results in assessment.criteria.chunk_by(|a, b| a.label == b.label) {
        page.styled(QUIET, "", &results[0].label);
        for CriterionResult { verdict, candidate, mode, found, .. } in results {
            page.styled(
                style_of(*verdict),
                &format!("  {verdict:13}"),
                &format!("{candidate}, {mode}: {found}"),
            );
        }
    }
    if let Some((standing, sentence)) = assessment.verdict.zip(assessment.sentence.as_ref()) {
        let regressed = assessment
            .comparison
            .as_ref()
            .map(|found| found.verdict)
            .filter(|&found| found == Verdict::Regression);
        verdict(page, standing, regressed.map_or(standing.as_str(), Verdict::as_str), sentence);
    }
}
