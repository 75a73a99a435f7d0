//! Finds the keywords that make a server fail on a schema, and the nearest schema on which it does not.

use std::collections::HashSet;

use serde_json::Value;

use super::Examiner;
use super::constraints::constraints;
use super::edit::edited;
use super::suspects::{Suspect, suspects};
use crate::probe::record::{Basis, Offer};
use crate::probe::verdict::Status;
use crate::suite::compile;

/// The most schemas that are tried in search of one schema's culprits.
const MOST_TRIES: usize = 64;

pub(super) struct Culprit {
    pub suspect: Suspect,
    /// The trial of a schema that has no other culprit.
    pub trial: usize,
    pub basis: Basis,
}

fn without<'a>(schema: &Value, suspects: impl IntoIterator<Item = &'a Suspect>) -> Value {
    edited(schema, suspects.into_iter().map(|suspect| (suspect, false))).0
}

impl Examiner<'_, '_> {
    async fn works(&mut self, schema: &Value) -> bool {
        let trial = self.try_schema(schema).await;
        self.statuses[trial] == Status::Enforced
    }

    /// The culprits of earlier schemas that this one has too, so that it need not crash the model again.
    pub(super) fn known_culprits(&self, schema: &Value) -> Vec<Culprit> {
        if self.culprits.is_empty() {
            return Vec::new();
        }
        let in_use: HashSet<String> =
            constraints(schema).into_iter().map(|constraint| constraint.pointer).collect();
        let known = |suspect: Suspect| {
            let (trial, name) = self.culprits.get(&suspect.likeness)?;
            let is_used = suspect.pointers().any(|pointer| in_use.contains(&pointer));
            is_used.then(|| Culprit { suspect, trial: *trial, basis: Basis::Like(name.clone()) })
        };
        suspects(schema).into_iter().filter_map(known).collect()
    }

    /// The fewest and cheapest suspects without which the schema works. Nothing when the search fails.
    pub(super) async fn narrow(&mut self, schema: &Value, known: Vec<Culprit>) -> Option<Vec<Culprit>> {
        let mut needed: Vec<Suspect> = known.iter().map(|culprit| culprit.suspect.clone()).collect();
        let mut open = suspects(schema);
        open.retain(|suspect| needed.iter().all(|known| known.likeness != suspect.likeness));
        self.put_hazards_first(schema, &needed, &mut open);
        let budget = self.survey.trials.len() + MOST_TRIES;
        while !self.works(&without(schema, &needed)).await {
            // The shortest start of the list that helps ends in a culprit. Ranks give the first bounds for it.
            let ranks = (1..=open.len())
                .filter(|&end| open.get(end).is_none_or(|next| next.rank != open[end - 1].rank));
            let (mut too_few, mut enough) = (0, None);
            for end in ranks {
                if self.works(&without(schema, needed.iter().chain(&open[..end]))).await {
                    enough = Some(end);
                    break;
                }
                too_few = end;
            }
            let mut enough = enough.filter(|_| self.survey.trials.len() < budget)?;
            while enough - too_few > 1 {
                let middle = too_few.midpoint(enough);
                if self.works(&without(schema, needed.iter().chain(&open[..middle]))).await {
                    enough = middle;
                } else {
                    too_few = middle;
                }
            }
            open.truncate(enough);
            needed.extend(open.pop());
        }
        let mut culprits = known;
        for (index, suspect) in needed.iter().enumerate().skip(culprits.len()) {
            let trial =
                self.try_schema(&without(schema, needed[..index].iter().chain(&needed[index + 1..]))).await;
            culprits.push(Culprit { suspect: suspect.clone(), trial, basis: Basis::Itself });
        }
        // Once the server is gone, every schema seems to fail.
        (!self.lab.lost).then_some(culprits)
    }

    /// Then nearly every schema of the search is free of them.
    fn put_hazards_first(&self, schema: &Value, gone: &[Suspect], open: &mut [Suspect]) {
        for moved in 0..open.len() {
            let Some(hazard) = self.lab.hazard(&without(schema, gone.iter().chain(&open[..moved]))) else {
                return;
            };
            let is_hazard = |suspect: &Suspect| suspect.pointers().any(|pointer| pointer == hazard.pointer);
            let Some(offset) = open[moved..].iter().position(is_hazard) else { return };
            open[moved..=moved + offset].rotate_right(1);
        }
    }

    /// Rewrites every culprit for which the server takes the rewrite, and takes the others out.
    pub(super) async fn offer(&mut self, schema: &Value, culprits: &[Culprit]) -> Option<Offer> {
        let with = |rewritten: &[bool]| {
            edited(schema, culprits.iter().map(|culprit| &culprit.suspect).zip(rewritten.iter().copied()))
        };
        let mut rewritten = vec![true; culprits.len()];
        if !self.works(&with(&rewritten).0).await {
            rewritten.fill(false);
            for index in 0..culprits.len() {
                rewritten[index] = true;
                rewritten[index] = self.works(&with(&rewritten).0).await;
            }
        }
        let (schema, changes) = with(&rewritten);
        let is_fit = compile(&schema, true).is_ok() && self.works(&schema).await;
        is_fit.then_some(Offer { schema, changes })
    }
}
