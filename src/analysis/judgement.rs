//! One reply's answers to the four questions, small enough to hold a million of.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use crate::judge::{FieldFault, Judge};
use crate::server::{Outcome, Reply};
use crate::suite::Metric;

/// A question that was not reached, or does not apply, is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Judgement {
    pub outcome: Outcome,
    pub syntax: Option<bool>,
    pub schema: Option<bool>,
    pub rules: Option<bool>,
    pub semantic: Option<bool>,
    pub critical: Option<bool>,
    pub review: Option<bool>,
    #[serde(skip)]
    pub(super) causes: Arc<Causes>,
}

/// Why a reply failed. Few combinations occur, so replies share them.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Causes {
    /// In the order of the judge's fields.
    pub faults: Vec<FieldFault>,
    pub schema_keywords: Vec<String>,
    /// One of the judge's own limits that was hit.
    pub unjudged: Option<String>,
}

#[derive(Default)]
pub(super) struct SharedCauses(HashSet<Arc<Causes>>);

impl SharedCauses {
    fn share(&mut self, causes: Causes) -> Arc<Causes> {
        self.0.get(&causes).cloned().unwrap_or_else(|| {
            let causes = Arc::new(causes);
            self.0.insert(Arc::clone(&causes));
            causes
        })
    }
}

impl Judgement {
    /// Judges `text`, which is the reply's output or its repair.
    pub(super) fn of(
        judge: &Judge,
        case: usize,
        reply: &Reply,
        text: &str,
        shared: &mut SharedCauses,
    ) -> Self {
        let verdict = reply.outcome.is_judged().then(|| judge.judge(case, text));
        let verdict = verdict.as_ref();
        let mut causes = Causes::default();
        if let Some(verdict) = verdict {
            causes.faults.clone_from(&verdict.faults);
            causes.faults.sort_unstable();

            causes.unjudged.clone_from(&verdict.unjudged);
            if verdict.schema == Some(false) {
                causes.schema_keywords = judge.explain(case, text).failed_keywords;
                causes.schema_keywords.sort_unstable();
                causes.schema_keywords.dedup();
            }
        }
        let syntax = verdict.map(|verdict| verdict.syntax);
        let refused =
            reply.outcome == Outcome::Answered && syntax == Some(false) && judge.is_refusal(&reply.output);
        Self {
            outcome: if refused { Outcome::Refusal } else { reply.outcome },
            syntax,
            schema: verdict.and_then(|verdict| verdict.schema),
            rules: verdict.and_then(|verdict| verdict.rules),
            semantic: verdict.and_then(|verdict| verdict.semantic),
            critical: verdict.and_then(|verdict| verdict.critical),
            review: verdict.and_then(|verdict| verdict.review),
            causes: shared.share(causes),
        }
    }

    /// Whether a metric counts this reply. A question that was not reached was not passed.
    pub fn counts(&self, metric: Metric) -> bool {
        let passed = |answer: Option<bool>| answer == Some(true);
        match metric {
            Metric::Syntax => passed(self.syntax),
            Metric::Schema => passed(self.schema),
            Metric::Rules => passed(self.rules),
            Metric::Semantic => passed(self.semantic),
            Metric::Critical => passed(self.critical),
            Metric::Review => passed(self.review),
            Metric::SilentWrong => self.is_accepted() && self.semantic == Some(false),
        }
    }

    /// Whether production would use the answer as it is: it breaks no rule, and is not flagged for review.
    pub fn is_accepted(&self) -> bool {
        self.rules == Some(true) && self.review != Some(true)
    }

    /// Whether the reply was compared with its key, and had this field right.
    pub fn has_right(&self, field: usize) -> bool {
        self.semantic.is_some()
            && self.causes.faults.binary_search_by_key(&field, |fault| fault.field).is_err()
    }
}
