//! Probes a suite's own schemas: whether the server takes each, and which of its constraints it then enforces.

mod constraints;
mod edit;
mod narrow;
mod pattern;
mod stand_in;
mod suspects;

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use self::constraints::{Constraint, constraints};
use self::narrow::Culprit;
use super::catalogue::{Catalogue, Probe};
use super::lab::Lab;
use super::record::{Basis, Change, Offer, Row, SchemaFacts, Survey};
use super::trial::Trial;
use super::verdict::Status;
use crate::digest::sha256_of_json;
use crate::suite::Suite;

/// After this many patterns and bounds have been tried as written, stand-ins answer for the rest.
const MOST_OWN_PROBES: usize = 60;

/// A schema that at least one case uses.
pub(super) struct OwnSchema<'s> {
    name: String,
    cases: Vec<&'s str>,
    judged: &'s Value,
    sent: &'s Value,
}

pub(super) fn own_schemas(suite: &Suite) -> Vec<OwnSchema<'_>> {
    let mut schemas = IndexMap::new();
    for case in &suite.cases {
        let is_shared = case.schema == 0 && suite.origin.schema_file.is_some();
        let name = if is_shared {
            "the suite's schema".to_owned()
        } else {
            format!("the schema of case {}", case.id)
        };
        let new = OwnSchema {
            name,
            cases: Vec::new(),
            judged: suite.schema(case),
            sent: suite.server_schema(case),
        };
        schemas.entry(case.schema).or_insert(new).cases.push(&case.id);
    }
    schemas.into_values().collect()
}

struct Diagnosis {
    facts: SchemaFacts,
    fails: bool,
    culprits: Vec<Culprit>,
}

/// One schema's rows. The first for a pointer stands.
struct Rows<'s> {
    variant: &'s str,
    by_pointer: IndexMap<String, Row>,
}

impl Rows<'_> {
    fn add(&mut self, pointer: String, keyword: &str, trial: usize, basis: Basis) {
        let (keyword, variant) = (keyword.to_owned(), self.variant.to_owned());
        let row = Row { keyword, variant, pointer: Some(pointer.clone()), trial, basis };
        self.by_pointer.entry(pointer).or_insert(row);
    }
}

fn listed(schema: &Value) -> impl Iterator<Item = Constraint<'_>> {
    constraints(schema).into_iter().filter(|constraint| !constraint.is_transparent())
}

pub(super) struct Examiner<'e, 'a> {
    lab: &'e mut Lab<'a>,
    survey: &'e mut Survey,
    catalogue: Catalogue,
    /// Trials by the hash of what they try.
    tried: HashMap<String, usize>,
    own_probes: usize,
    /// By their likeness, with the trial that convicted them and the name of its schema.
    culprits: HashMap<String, (usize, String)>,
    /// Of each trial, since thousands of constraints may share one.
    statuses: Vec<Status>,
}

impl<'e, 'a> Examiner<'e, 'a> {
    pub fn new(lab: &'e mut Lab<'a>, survey: &'e mut Survey) -> Self {
        Self {
            lab,
            survey,
            catalogue: Catalogue::built_in(),
            tried: HashMap::new(),
            own_probes: 0,
            culprits: HashMap::new(),
            statuses: Vec::new(),
        }
    }

    /// Whole schemas come first, on a private copy where there is one. Then the copy gives back its memory, and
    /// the candidate's own server, whose settings may differ, is asked about the constraints of those that work.
    pub async fn examine(&mut self, schemas: &[OwnSchema<'_>], show: impl Fn(usize, usize, &str)) {
        let mut diagnoses = Vec::new();
        for (done, own) in schemas.iter().enumerate() {
            show(done, schemas.len(), &own.name);
            diagnoses.push(self.diagnose(own).await);
        }
        self.lab.stop_copy();
        for (own, diagnosis) in schemas.iter().zip(diagnoses) {
            show(schemas.len(), schemas.len(), &own.name);
            self.list(own, diagnosis).await;
        }
    }

    async fn diagnose(&mut self, own: &OwnSchema<'_>) -> Diagnosis {
        let known = self.known_culprits(own.sent);
        let (trial, basis) = match known.first() {
            Some(culprit) => (culprit.trial, culprit.basis.clone()),
            None => (self.try_schema(own.sent).await, Basis::Itself),
        };
        let status = self.statuses[trial];
        let hazard = self.lab.hazard(own.sent).map(|hazard| hazard.pointer);
        let fails = status.is_fatal() || (status == Status::Skipped && hazard.is_some());
        let culprits =
            if fails { self.narrow(own.sent, known).await.unwrap_or_default() } else { Vec::new() };
        let offer = if culprits.is_empty() { None } else { self.offer(own.sent, &culprits).await };
        for Culprit { suspect, trial, .. } in &culprits {
            self.culprits.entry(suspect.likeness.clone()).or_insert((*trial, own.name.clone()));
        }
        let facts = SchemaFacts {
            name: own.name.clone(),
            cases: own.cases.iter().map(|&id| id.to_owned()).collect(),
            trial,
            basis,
            hazard,
            culprits: culprits.iter().flat_map(|culprit| culprit.suspect.pointers()).collect(),
            offer,
        };
        Diagnosis { facts, fails, culprits }
    }

    async fn list(&mut self, own: &OwnSchema<'_>, Diagnosis { mut facts, fails, culprits }: Diagnosis) {
        let mut rows = Rows { variant: &own.name, by_pointer: IndexMap::new() };
        for Culprit { suspect, trial, basis } in &culprits {
            suspect.pointers().for_each(|pointer| rows.add(pointer, &suspect.keyword, *trial, basis.clone()));
        }
        match &mut facts.offer {
            Some(offer) => self.assess_offer(offer, &mut rows).await,
            None if fails => {
                for constraint in listed(own.sent) {
                    rows.add(
                        constraint.pointer,
                        constraint.keyword,
                        facts.trial,
                        Basis::Within(String::new()),
                    );
                }
            }
            None => {
                for (constraint, trial, basis) in self.assess(own.sent).await {
                    rows.add(constraint.pointer, constraint.keyword, trial, basis);
                }
            }
        }
        if own.judged != own.sent {
            let trial = self.unsent("`server_schema` leaves it out, so it is left to the model").await;
            for constraint in listed(own.judged).filter(|it| own.sent.pointer(&it.pointer).is_none()) {
                rows.add(constraint.pointer, constraint.keyword, trial, Basis::Itself);
            }
        }
        self.survey.rows.extend(rows.by_pointer.into_values());
        self.survey.schemas.push(facts);
    }

    /// The other constraints are listed as they fare in the offer, and a rewrite tells how it fares itself.
    async fn assess_offer(&mut self, offer: &mut Offer, rows: &mut Rows<'_>) {
        for (constraint, trial, basis) in self.assess(&offer.schema).await {
            let is_ours = |change: &&mut Change| {
                constraint
                    .pointer
                    .strip_prefix(&change.pointer)
                    .is_some_and(|rest| ["", "/type"].contains(&rest))
            };
            match offer.changes.iter_mut().find(is_ours) {
                Some(change) if constraint.keyword == "pattern" => {
                    change.what += &format!(" (then {})", self.statuses[trial]);
                }
                Some(_) => {}
                None => rows.add(constraint.pointer, constraint.keyword, trial, basis),
            }
        }
    }

    /// Each constraint with the trial that speaks for it. Those that are not enforced come first.
    async fn assess<'s>(&mut self, schema: &'s Value) -> Vec<(Constraint<'s>, usize, Basis)> {
        let all = constraints(schema);
        let mut results = Vec::new();
        for constraint in &all {
            results.push(if constraint.is_transparent() {
                None
            } else {
                Some(self.try_constraint(schema, constraint).await)
            });
        }
        // What can only be reached through an ignored keyword is ignored too, however it fares alone.
        let mut is_cut_off = vec![false; all.len()];
        for (outer, constraint) in all.iter().enumerate() {
            let Some((trial, _)) = results[outer].clone().filter(|_| !constraint.inner.is_empty()) else {
                continue;
            };
            // A `oneOf` that lets two branches match at once still applies one of them.
            let passes_on = constraint.keyword == "oneOf" && self.survey.trials[trial].check.is_none();
            if is_cut_off[outer] || passes_on || self.statuses[trial] != Status::Ignored {
                continue;
            }
            let mut waiting = constraint.inner.clone();
            while let Some(inner) = waiting.pop() {
                if inner != outer && !std::mem::replace(&mut is_cut_off[inner], true) {
                    results[inner]
                        .iter_mut()
                        .for_each(|result| *result = (trial, Basis::Within(constraint.pointer.clone())));
                    waiting.extend(&all[inner].inner);
                }
            }
        }
        let assessed = all.into_iter().zip(results);
        let mut assessed: Vec<_> = assessed
            .filter_map(|(constraint, result)| result.map(|(trial, basis)| (constraint, trial, basis)))
            .collect();
        assessed.sort_by_key(|(_, trial, _)| self.statuses[*trial] == Status::Enforced);
        assessed
    }

    async fn try_constraint(&mut self, schema: &Value, constraint: &Constraint<'_>) -> (usize, Basis) {
        let mut result = None;
        if let Some(probe) = stand_in::itself(constraint)
            && (self.own_probes < MOST_OWN_PROBES || self.tried.contains_key(&key(&probe)))
        {
            self.own_probes += usize::from(!self.tried.contains_key(&key(&probe)));
            result = Some((self.try_probe(&probe).await, Basis::Itself));
        }
        if result.as_ref().is_none_or(|(trial, _)| self.statuses[*trial] == Status::Inconclusive)
            && let Some(probe) = stand_in::stand_in(&self.catalogue, schema, constraint)
        {
            result = Some((self.try_probe(&probe).await, Basis::StandIn));
        }
        match result {
            Some(result) => result,
            None => (self.unsent("no short answer breaks it").await, Basis::Itself),
        }
    }

    async fn try_probe(&mut self, probe: &Probe) -> usize {
        self.once(key(probe), async |lab| lab.try_probe(probe).await).await
    }

    async fn try_schema(&mut self, schema: &Value) -> usize {
        self.once(sha256_of_json(schema), async |lab| lab.try_schema(schema).await).await
    }

    async fn once(&mut self, key: String, attempt: impl AsyncFnOnce(&mut Lab<'a>) -> Trial) -> usize {
        if let Some(&trial) = self.tried.get(&key) {
            return trial;
        }
        let trial = attempt(self.lab).await;
        self.statuses.push(trial.status());
        *self.tried.entry(key).or_insert(self.survey.keep(trial))
    }

    async fn unsent(&mut self, why: &str) -> usize {
        self.once(why.to_owned(), async |_| Trial { withheld: Some(why.to_owned()), ..Trial::default() })
            .await
    }
}

fn key(probe: &Probe) -> String {
    sha256_of_json(&(&probe.schema, &probe.check, &probe.forbids))
}
