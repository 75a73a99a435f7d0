//! Everything that a report of a probe says, derived from its raw facts.

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::canary::Constrains;
use super::record::{Basis, Change, Record, Row, SchemaFacts, Survey};
use super::trial::Trial;
use super::verdict::{Status, Verdict};
use crate::server::Reply;
use crate::words::{count, some_of};

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The id of the stored probe.
    pub probe: String,
    pub created: DateTime<Utc>,
    pub elapsed_ms: u64,
    /// The suite whose schemas were probed, in place of the built-in keywords.
    pub suite: Option<String>,
    pub candidates: Vec<CandidateReport>,
    /// One for each candidate and schema of the suite.
    pub schemas: Vec<SchemaReport>,
    pub findings: Vec<Finding>,
    /// What each status among the findings means.
    pub legend: IndexMap<Status, &'static str>,
}

#[derive(Debug, Clone, Serialize)]
pub struct CandidateReport {
    pub name: String,
    pub model: String,
    /// Its kind and version.
    pub server: String,
    /// The canary's result.
    pub constrains: Constrains,
    /// Whether the server stopped answering before the end.
    pub server_lost: bool,
    pub counts: IndexMap<Status, usize>,
    /// The counts in a sentence.
    pub summary: String,
    /// What the reader must know before the findings.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub candidate: String,
    pub keyword: String,
    /// For a suite, the name of the schema.
    pub variant: String,
    /// For a suite, the place in that schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    pub status: Status,
    /// As it was sent.
    pub schema: Value,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    pub summary: String,
    /// The value that the prompt asked for.
    pub asked: Option<Value>,
    pub reply: Option<Reply>,
    /// The looser schema under which the same prompt got `control_reply`.
    pub control: Option<Value>,
    pub control_reply: Option<Reply>,
    pub private_copy: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct SchemaReport {
    pub candidate: String,
    pub name: String,
    pub cases: Vec<String>,
    /// `enforced` when the server applies the schema, whichever of its constraints it then honours.
    pub status: Status,
    /// Whether the server rejects, drops or crashes on it, or would by all that is known.
    pub fails: bool,
    pub summary: String,
    pub evidence: Evidence,
    /// The pointers of the keywords that make it fail.
    pub culprits: Vec<String>,
    pub offer: Option<OfferReport>,
}

/// A schema for `server_schema` that the server was seen to apply.
#[derive(Debug, Clone, Serialize)]
pub struct OfferReport {
    pub equivalent: bool,
    pub summary: String,
    pub changes: Vec<Change>,
    pub server_schema: Value,
    /// Where it was saved.
    pub file: Option<String>,
}

impl Report {
    pub fn new(record: &Record) -> Self {
        let (mut candidates, mut schemas, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for (candidate, survey) in record.manifest.candidates.iter().zip(&record.surveys) {
            let (name, server) = (&candidate.name, record.manifest.server_of(candidate));
            let verdicts: Vec<_> = survey.trials.iter().map(|trial| (trial, trial.verdict())).collect();
            let own: Vec<_> =
                survey.rows.iter().map(|row| finding(name, row, &verdicts[row.trial])).collect();
            let counts = tally(own.iter().map(|finding| finding.status));
            let parts: Vec<_> = counts.iter().map(|(status, number)| format!("{number} {status}")).collect();
            let noun = if record.suite.is_some() { "constraint" } else { "probe" };
            candidates.push(CandidateReport {
                name: name.clone(),
                model: candidate.model.clone(),
                server: format!("{} {}", server.kind, server.version().unwrap_or("of unknown version")),
                constrains: survey.canary.constrains(),
                server_lost: survey.lost,
                summary: format!("{}: {}.", count(own.len(), noun), parts.join(", ")),
                counts,
                warnings: warnings(survey),
            });
            schemas.extend(
                survey.schemas.iter().map(|facts| schema_report(name, facts, &verdicts[facts.trial])),
            );
            findings.extend(own);
        }
        let statuses = tally(findings.iter().map(|finding| finding.status));
        Self {
            probe: record.id(),
            created: record.created,
            elapsed_ms: record.elapsed_ms,
            suite: record.suite.clone(),
            candidates,
            schemas,
            findings,
            legend: statuses.into_keys().map(|status| (status, status.meaning())).collect(),
        }
    }

    /// The findings side by side: for each probe or constraint, that of each candidate.
    pub fn rows(&self) -> Vec<Vec<Option<&Finding>>> {
        let mut rows = IndexMap::new();
        for finding in &self.findings {
            let row = rows.entry(finding.identity()).or_insert_with(|| vec![None; self.candidates.len()]);
            if let Some(column) =
                self.candidates.iter().position(|candidate| candidate.name == finding.candidate)
            {
                row[column] = Some(finding);
            }
        }
        rows.into_values().collect()
    }
}

impl Finding {
    pub(super) fn identity(&self) -> (&str, &str, Option<&str>) {
        (&self.keyword, &self.variant, self.pointer.as_deref())
    }

    /// The keyword and its variant, or the constraint's place.
    pub fn label(&self) -> String {
        self.pointer
            .as_ref()
            .map_or_else(|| format!("{}: {}", self.keyword, self.variant), |pointer| format!("#{pointer}"))
    }
}

fn tally(statuses: impl Iterator<Item = Status>) -> IndexMap<Status, usize> {
    let mut counts = IndexMap::new();
    statuses.for_each(|status| *counts.entry(status).or_default() += 1);
    counts.sort_keys();
    counts
}

fn warnings(survey: &Survey) -> Vec<String> {
    let canary = match survey.canary.constrains() {
        Constrains::Yes => None,
        Constrains::No => Some("Even a plain schema does not constrain this model"),
        Constrains::Unknown => Some("It is unknown whether a plain schema constrains this model"),
    };
    let canary = canary.map(|claim| format!("{claim}: {}", survey.canary.evidence()));
    let lost = "The server stopped answering and did not come back, so the rest was skipped. Start it again.";
    canary.into_iter().chain(survey.lost.then(|| lost.to_owned())).collect()
}

fn evidence((trial, verdict): &(&Trial, Verdict), basis: &Basis) -> Evidence {
    let lead = match basis {
        Basis::Itself => String::new(),
        Basis::StandIn => "Tried with a small stand-in. ".to_owned(),
        Basis::Within(pointer) if pointer.is_empty() => "The whole schema fails. ".to_owned(),
        Basis::Within(pointer) => format!("It is only reached through #{pointer}, which is ignored. "),
        Basis::Like(name) => format!("Seen with the same keyword in {name}. "),
    };
    let control = verdict.exchange.and_then(|exchange| exchange.control.as_ref());
    Evidence {
        summary: lead + &verdict.summary,
        asked: verdict.exchange.map(|exchange| exchange.asked.clone()).filter(|_| trial.opening.is_some()),
        reply: verdict.exchange.map(|exchange| exchange.answer.reply.clone()),
        control: control.and(trial.control.clone()),
        control_reply: control.map(|control| control.reply.clone()),
        private_copy: verdict.exchange.is_some_and(|exchange| exchange.answer.private_copy),
    }
}

fn finding(candidate: &str, row: &Row, judged: &(&Trial, Verdict)) -> Finding {
    let (trial, Verdict { status, .. }) = judged;
    // The server took the real schema, so a failure of the stand-in says nothing about it.
    let misleads = row.basis == Basis::StandIn && status.is_fatal();
    Finding {
        candidate: candidate.to_owned(),
        keyword: row.keyword.clone(),
        variant: row.variant.clone(),
        pointer: row.pointer.clone(),
        status: if misleads { Status::Inconclusive } else { *status },
        schema: trial.schema.clone(),
        evidence: evidence(judged, &row.basis),
    }
}

fn schema_report(candidate: &str, facts: &SchemaFacts, judged: &(&Trial, Verdict)) -> SchemaReport {
    let (status, name) = (judged.1.status, &facts.name);
    let is_withheld_hazard = status == Status::Skipped && facts.hazard.is_some();
    let fails = status.is_fatal() || is_withheld_hazard;
    let mut summary = match status {
        Status::Enforced => format!("The server applies {name}"),
        Status::Dropped => format!("The server drops {name} without a word"),
        Status::Rejected => format!("The server rejects {name}"),
        Status::Crashed => format!("The server crashes on {name}"),
        _ if is_withheld_hazard => format!("The server would most likely crash on {name}"),
        _ => format!("It is unknown whether the server applies {name}"),
    };
    let culprits: Vec<_> = facts.culprits.iter().map(|pointer| format!("#{pointer}")).collect();
    summary += &match (&facts.hazard, culprits.is_empty()) {
        _ if !fails => ".".to_owned(),
        (_, false) => format!(", because of {}.", some_of(&culprits)),
        (Some(hazard), true) => format!(", most likely because of #{hazard}."),
        (None, true) => ", and no keyword was found to be the cause.".to_owned(),
    };
    let offer = facts.offer.as_ref().map(|offer| {
        let equivalent = offer.changes.iter().all(|change| change.equivalent);
        let summary = if equivalent {
            "An equivalent schema was tried, and works."
        } else {
            "A looser schema was tried, and works. As `server_schema`, it leaves replies judged by the full one."
        };
        let (changes, server_schema) = (offer.changes.clone(), offer.schema.clone());
        OfferReport { equivalent, summary: summary.to_owned(), changes, server_schema, file: None }
    });
    SchemaReport {
        candidate: candidate.to_owned(),
        name: name.clone(),
        cases: facts.cases.clone(),
        status,
        fails,
        summary,
        evidence: evidence(judged, &facts.basis),
        culprits: facts.culprits.clone(),
        offer,
    }
}
