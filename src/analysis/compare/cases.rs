//! Which cases pair, and what became of the others. A changed case is never mistaken for a changed model.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::analysis::{Change, Judged, Part};
use crate::digest::sha256_of_json;
use crate::error::Result;
use crate::record::{Plan, Run};
use crate::suite::{Case, Split, Suite, View};
use crate::words::{count, some_of};

/// Ids of cases. `dev` cases are no part of a comparison.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CaseChanges {
    pub paired: usize,
    /// Only the new run asked them.
    pub added: Vec<String>,
    /// The new run did not ask them, or has them as `dev` cases.
    pub removed: Vec<String>,
    /// Those of `removed` on which some request of the old run failed.
    pub removed_failing: Vec<String>,
    /// Their input, variables or contract changed, so they do not pair.
    pub edited: Vec<String>,
    pub edited_failing: Vec<String>,
    /// Their answer key changed. They pair, and the new key judges both runs.
    pub rekeyed: Vec<String>,
}

pub(super) struct Pairing {
    /// Ascending positions in the suite that judges.
    pub cases: Vec<usize>,
    pub changes: CaseChanges,
    /// The schemas of paired cases whose wording or order changed, and their contract not.
    reworded: Vec<Change>,
    asked_before: usize,
}

impl Pairing {
    pub fn within(judged: &Judged) -> Self {
        let asked: HashSet<&str> = judged.run.plan.cases.iter().map(String::as_str).collect();
        let cases = positions(judged.suite, |case| asked.contains(case.id.as_str()));
        let changes = CaseChanges { paired: cases.len(), ..CaseChanges::default() };
        Self { asked_before: cases.len(), cases, changes, reworded: Vec::new() }
    }

    /// `judge` asks the same questions as `new`'s own suite, and may have other keys.
    pub fn between(old: &Plan, new: &Plan, judge: &Suite) -> Self {
        let mut before: IndexMap<&str, Option<&Case>> = (old.case_indices().into_iter())
            .map(|case| (old.suite.cases[case].id.as_str(), Some(&old.suite.cases[case])))
            .collect();
        let asked_before = before.values().flatten().filter(|case| case.split != Split::Dev).count();
        let asked: HashSet<&str> = new.cases.iter().map(String::as_str).collect();
        let (mut cases, mut changes, mut schemas) = (Vec::new(), CaseChanges::default(), HashMap::new());
        for position in positions(judge, |case| asked.contains(case.id.as_str())) {
            let now = &judge.cases[position];
            match before.get_mut(now.id.as_str()).and_then(Option::take) {
                None => changes.added.push(now.id.clone()),
                Some(then) if old.suite.contract_fingerprint(then) != judge.contract_fingerprint(now) => {
                    changes.edited.push(now.id.clone());
                }
                Some(then) => {
                    cases.push(position);
                    schemas.entry((then.schema, now.schema)).or_insert((then, now));
                    if then.acceptable() != now.acceptable()
                        && old.suite.key_fingerprint(then) != judge.key_fingerprint(now)
                    {
                        changes.rekeyed.push(now.id.clone());
                    }
                }
            }
        }
        let left = before.into_values().flatten().filter(|case| case.split != Split::Dev);
        changes.removed = left.map(|case| case.id.clone()).collect();
        changes.paired = cases.len();
        let mut schemas: Vec<_> = schemas.into_values().collect();
        schemas.sort_by_key(|(_, now)| &now.id);
        Self { cases, changes, reworded: reworded(&old.suite, judge, &schemas), asked_before }
    }

    /// The old run's answers to the paired cases, as the new suite judges them.
    pub fn judge<'a>(&self, old: &'a Run, suite: &'a Suite) -> Result<Judged<'a>> {
        let paired: HashSet<&str> = self.cases.iter().map(|&case| suite.cases[case].id.as_str()).collect();
        Judged::of_cases(old, suite, |id| paired.contains(id))
    }

    /// Only the old suite can judge the cases that are gone.
    pub fn count_failing(&mut self, old: &Run, view: View) -> Result<()> {
        let CaseChanges { removed, edited, removed_failing, edited_failing, .. } = &mut self.changes;
        let gone: HashSet<&str> = removed.iter().chain(&*edited).map(String::as_str).collect();
        if gone.is_empty() {
            return Ok(());
        }
        let judged = Judged::of_cases(old, &old.plan.suite, |id| gone.contains(id))?;
        let failed =
            judged.requests.iter().filter(|request| !request.cold && !judged.succeeds(request, view));
        let failing: HashSet<&String> = failed.map(|request| &judged.suite.cases[request.case].id).collect();
        [*removed_failing, *edited_failing] =
            [removed, edited].map(|ids| ids.iter().filter(|id| failing.contains(id)).cloned().collect());
        Ok(())
    }

    pub fn changes(&self) -> Vec<Change> {
        let CaseChanges { paired, added, removed, removed_failing, edited, edited_failing, rekeyed } =
            &self.changes;
        let were_failing = |ids: &[String]| format!(", of which {} failed before", ids.len());
        let kinds = [
            ("added cases", added, "added".to_owned()),
            ("removed cases", removed, format!("removed or not asked{}", were_failing(removed_failing))),
            ("edited cases", edited, format!("edited in input or contract{}", were_failing(edited_failing))),
            ("edited keys", rekeyed, "with a new key, which judges both runs".to_owned()),
        ];
        let [old, new] =
            [self.asked_before, paired + added.len() + edited.len()].map(|cases| count(cases, "case"));
        let listed =
            kinds.into_iter().filter(|(_, ids, _)| !ids.is_empty()).map(|(field, ids, what)| Change {
                text: format!("{} {what}: {}", count(ids.len(), "case"), some_of(ids)),
                ..Change::new(Part::Suite, field, None, Some(&old), Some(&new))
            });
        self.reworded.iter().cloned().chain(listed).collect()
    }
}

fn positions(suite: &Suite, wanted: impl Fn(&Case) -> bool) -> Vec<usize> {
    let cases = suite.cases.iter().enumerate();
    cases.filter(|(_, case)| case.split != Split::Dev && wanted(case)).map(|(position, _)| position).collect()
}

/// The model reads a schema's descriptions, and the server follows the order of its keys.
fn reworded(old: &Suite, new: &Suite, schemas: &[(&Case, &Case)]) -> Vec<Change> {
    let hashes = |suite: &Suite, cases: Vec<&Case>| {
        let judged: Vec<_> = cases.iter().map(|case| suite.schema(case)).collect();
        let served: Vec<_> = cases.iter().map(|case| &suite.schemas[case.schema].server).collect();
        [sha256_of_json(&judged), sha256_of_json(&served)]
    };
    let (then, now) = schemas.iter().copied().unzip();
    let compared =
        hashes(old, then).into_iter().zip(hashes(new, now)).zip(["schema wording", "server schema"]);
    (compared.filter(|((old, new), _)| old != new))
        .map(|((old, new), field)| Change::new(Part::Prompt, field, None, Some(&old), Some(&new)))
        .collect()
}
