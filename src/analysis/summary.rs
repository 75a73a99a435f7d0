//! Everything that is said about one run. Every output format renders this, so none can disagree.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::doubts::doubts;
use super::insights::{failed_by_all, trade_offs};
use super::{Assessment, Doubt, Group, Judged, Status, TradeOff};
use crate::environment::Manifest;
use crate::error::Result;
use crate::record::Protocol;
use crate::suite::View;

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub run: String,
    pub status: Status,
    pub created: DateTime<Utc>,
    /// The release that made the run.
    pub tool_version: String,
    pub suite: SuiteSummary,
    pub protocol: Protocol,
    /// Absent when the answers were made elsewhere.
    pub manifest: Option<Manifest>,
    pub doubts: Vec<Doubt>,
    #[serde(flatten)]
    pub assessment: Assessment,
    pub groups: Vec<Group>,
    pub trade_offs: Vec<TradeOff>,
    pub failed_by_all: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct SuiteSummary {
    pub name: String,
    pub fingerprint: String,
    /// Whether it is another suite than the one stored with the run.
    pub rejudged: bool,
    /// How many of its cases the run asks.
    pub cases: usize,
    /// The view that decides.
    pub view: View,
    pub has_rules: bool,
    pub critical_fields: Vec<String>,
}

impl Summary {
    pub fn new(judged: &Judged) -> Result<Self> {
        let (plan, assessment) = (&judged.run.plan, Assessment::new(judged)?);
        let groups: Vec<Group> =
            judged.groups().into_iter().map(|(key, requests)| Group::new(judged, key, &requests)).collect();
        let critical = judged.judge.fields().iter().filter(|field| field.critical);
        let mut doubts = doubts(judged, &groups);
        for doubt in assessment.doubts(judged) {
            if !doubts.contains(&doubt) {
                doubts.push(doubt);
            }
        }
        Ok(Self {
            run: plan.id.clone(),
            status: judged.status(),
            created: plan.created,
            tool_version: plan.tool_version.clone(),
            suite: SuiteSummary {
                name: judged.suite.name.clone(),
                fingerprint: judged.suite.fingerprint(),
                rejudged: judged.is_rejudged(),
                cases: plan.cases.len(),
                view: judged.suite.regression.view,
                has_rules: judged.judge.has_rules(),
                critical_fields: critical.map(|field| field.path.clone()).collect(),
            },
            protocol: plan.protocol.clone(),
            manifest: plan.manifest.clone(),
            doubts,
            assessment,
            trade_offs: trade_offs(judged, &groups),
            failed_by_all: failed_by_all(judged),
            groups,
        })
    }
}
