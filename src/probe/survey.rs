//! Probes each candidate in turn.

use std::time::Instant;

use chrono::Utc;

use super::catalogue::{Catalogue, Probe};
use super::lab::{Lab, Limits, POLL};
use super::own::{Examiner, own_schemas};
use super::record::{Basis, FORMAT, Record, Row, Survey};
use crate::environment::{Stack, Turn};
use crate::error::Result;
use crate::suite::Suite;

pub enum Subject<'a> {
    Keywords(&'a Catalogue),
    Suite(&'a Suite),
}

pub enum Progress<'a> {
    Waiting { reason: &'a str },
    Trying { candidate: &'a str, done: usize, total: usize, next: &'a str },
}

pub async fn probe(
    stack: &Stack,
    subject: Subject<'_>,
    limits: Limits,
    show: &dyn Fn(Progress),
) -> Result<Record> {
    let (created, start, mut surveys) = (Utc::now(), Instant::now(), Vec::new());
    for (index, candidate) in stack.manifest.candidates.iter().enumerate() {
        let turn = Turn::at(stack.server(index));
        if let Some(turn) = turn.as_ref().filter(|turn| !turn.take()) {
            show(Progress::Waiting { reason: &turn.rival() });
            while !turn.take() {
                tokio::time::sleep(POLL).await;
            }
        }
        let show = |done, total, next: &str| {
            show(Progress::Trying { candidate: &candidate.name, done, total, next })
        };
        let (mut lab, canary) = Lab::open(stack, index, limits).await?;
        let mut survey =
            Survey { canary, lost: false, rows: Vec::new(), schemas: Vec::new(), trials: Vec::new() };
        match subject {
            Subject::Keywords(catalogue) => {
                try_keywords(&mut lab, &mut survey, &catalogue.probes, show).await
            }
            Subject::Suite(suite) => {
                Examiner::new(&mut lab, &mut survey).examine(&own_schemas(suite), show).await
            }
        }
        surveys.push(Survey { lost: lab.lost, ..survey });
        lab.release().await;
    }
    Ok(Record {
        format: FORMAT,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        created,
        elapsed_ms: start.elapsed().as_millis() as u64,
        manifest: stack.manifest.clone(),
        suite: if let Subject::Suite(suite) = subject { Some(suite.name.clone()) } else { None },
        surveys,
    })
}

/// The risky ones go last, so that a server's death costs the fewest findings.
async fn try_keywords(
    lab: &mut Lab<'_>,
    survey: &mut Survey,
    probes: &[Probe],
    show: impl Fn(usize, usize, &str),
) {
    let mut order: Vec<_> = probes.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, probe)| lab.risk(&probe.sent(), probe.risk));
    let mut rows = Vec::new();
    for (done, (position, probe)) in order.into_iter().enumerate() {
        show(done, probes.len(), &probe.keyword);
        let trial = survey.keep(lab.try_probe(probe).await);
        let (keyword, variant) = (probe.keyword.clone(), probe.variant.clone());
        rows.push((position, Row { keyword, variant, pointer: None, trial, basis: Basis::Itself }));
    }
    rows.sort_by_key(|(position, _)| *position);
    survey.rows = rows.into_iter().map(|(_, row)| row).collect();
}
