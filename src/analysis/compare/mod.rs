//! Paired comparisons: of the candidates of one run, or of two runs. Every format renders these types, which
//! hold each figure and sentence, and no input, key or reply.

mod cases;
mod constraining;
mod early;
mod matching;
mod measures;
mod pair;
mod sentences;
mod side;
mod speed;

use std::cmp::Ordering;

use chrono::{DateTime, Utc};
use indexmap::IndexSet;
use serde::Serialize;

pub use self::cases::CaseChanges;
use self::cases::Pairing;
pub use self::constraining::Constraining;
pub use self::early::EarlyStop;
use self::matching::Matching;
pub use self::matching::{Unpaired, ensure_comparable};
pub use self::measures::Shift;
pub use self::pair::Pair;
use self::pair::Trial;
use self::side::Side;
pub use self::speed::{Latency, Memory};
use super::changes::Facts;
use super::wording::points;
use super::{Change, Doubt, Judged, Status};
use crate::error::Result;
use crate::record::{Plan, Run};
use crate::stats::Verdict;
use crate::suite::View;

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub verdict: Verdict,
    /// The verdict in words.
    pub sentence: String,
    /// Absent when the candidates of one run are compared.
    pub old: Option<RunLabel>,
    pub new: RunLabel,
    pub margin: f64,
    pub view: View,
    /// The latency ratio beyond which a pair has regressed, if one was given.
    pub max_slowdown: Option<f64>,
    /// Whether the anytime-valid test decided.
    pub stop_early: bool,
    /// What differs between the two runs.
    pub changed: Vec<Change>,
    pub cases: CaseChanges,
    pub doubts: Vec<Doubt>,
    pub pairs: Vec<Pair>,
    pub unpaired: Vec<Unpaired>,
    /// Within one run, for each candidate that was measured in both modes.
    pub constraining: Vec<Constraining>,
}

#[derive(Debug, Clone, Serialize)]
pub struct RunLabel {
    pub run: String,
    pub created: DateTime<Utc>,
    pub status: Status,
    pub suite: String,
}

/// What the user asks for in place of what was fixed before the run.
#[derive(Debug, Clone, Default)]
pub struct Asked {
    pub margin: Option<f64>,
    pub view: Option<View>,
    pub max_slowdown: Option<f64>,
    /// The candidate that all are held against.
    pub against: Option<String>,
}

#[derive(Debug, Clone, Copy)]
struct Terms {
    margin: f64,
    view: View,
    max_slowdown: Option<f64>,
}

impl Terms {
    fn fixed_for(judged: &Judged) -> Self {
        let plan = &judged.run.plan;
        Self {
            margin: plan.margin_under(judged.suite),
            view: judged.suite.regression.view,
            max_slowdown: plan.baseline.as_ref().and_then(|baseline| baseline.max_slowdown),
        }
    }

    /// The terms as asked, and a doubt for each that differs from these.
    fn overridden(self, asked: &Asked) -> (Self, Vec<Doubt>) {
        let terms = Self {
            margin: asked.margin.unwrap_or(self.margin),
            view: asked.view.unwrap_or(self.view),
            max_slowdown: asked.max_slowdown.or(self.max_slowdown),
        };
        let in_words = |terms: Self| {
            let slowdown = terms.max_slowdown.map_or_else(|| "none".to_owned(), |ratio| ratio.to_string());
            [
                ("margin", points(terms.margin)),
                ("view", terms.view.to_string()),
                ("limit on latency", slowdown),
            ]
        };
        let differing =
            [terms.margin != self.margin, terms.view != self.view, terms.max_slowdown != self.max_slowdown];
        let changed =
            in_words(self).into_iter().zip(in_words(terms)).zip(differing).filter(|(_, differs)| *differs);
        let doubts = changed.map(|(((what, fixed), (_, now)), _)| Doubt {
            kind: "criteria_changed",
            message: format!("The {what} was changed after the run, from {fixed} to {now}."),
        });
        (terms, doubts.collect())
    }
}

impl Comparison {
    /// Holds the candidates of one run against each other, within each mode.
    pub fn of_candidates(judged: &Judged, asked: &Asked) -> Result<Self> {
        let (side, pairing) = (Side::new(judged), Pairing::within(judged));
        let matching = Matching::within(&side, asked.against.as_deref())?;
        let mut comparison = Self::decide(None, &side, &pairing, matching, asked);
        comparison.constraining = Constraining::of(&side, &pairing.cases, comparison.view);
        Ok(comparison)
    }

    /// The regression check. The suite that judges `new` judges both.
    pub fn of_runs(old: &Run, new: &Judged, asked: &Asked) -> Result<Self> {
        let mut pairing = Pairing::between(&old.plan, &new.run.plan, new.suite);
        let old_judged = pairing.judge(old, new.suite)?;
        let (old_side, new_side) = (Side::new(&old_judged), Side::new(new));
        let matching = Matching::between(old_side.roster(), new_side.roster(), asked.against.as_deref())?;
        pairing.count_failing(old, Terms::fixed_for(new).overridden(asked).0.view)?;

        let mut changed = IndexSet::new();
        let names: IndexSet<_> = matching.names(&old.plan, &new.run.plan).collect();
        for (against, candidate) in names {
            changed.extend(
                Facts::of(&old.plan, against).changes_to(&Facts::of(&new.run.plan, candidate), candidate),
            );
        }
        changed.extend(pairing.changes());
        changed.sort_by_key(|change| change.part);
        let mut comparison = Self::decide(Some(&old_side), &new_side, &pairing, matching, asked);
        comparison.doubts.extend(doubt_about_order(&old.plan, &new.run.plan));
        Ok(Self { changed: changed.into_iter().collect(), ..comparison })
    }

    fn decide(old: Option<&Side>, new: &Side, pairing: &Pairing, matching: Matching, asked: &Asked) -> Self {
        let (terms, mut doubts) = Terms::fixed_for(new.judged).overridden(asked);
        doubts.extend(new.doubts(""));
        doubts.extend(old.into_iter().flat_map(|old| old.doubts("In the old run: ")));
        let stop_early = old.is_some() && new.judged.run.plan.stops_early();
        let trial = Trial { old: old.unwrap_or(new), new, cases: &pairing.cases, terms, stop_early };
        let pairs = trial.pairs(&matching.matches);
        doubts.extend(pairs.iter().filter_map(|pair| pair.nothing_to_lose(terms.margin)));
        let verdict = match Verdict::overall(pairs.iter().map(|pair| pair.verdict)) {
            Verdict::Pass if matching.has_gap => Verdict::Inconclusive,
            verdict => verdict,
        };
        let mut comparison = Self {
            verdict,
            sentence: String::new(),
            old: old.map(Side::label),
            new: new.label(),
            margin: terms.margin,
            view: terms.view,
            max_slowdown: terms.max_slowdown,
            stop_early,
            changed: Vec::new(),
            cases: pairing.changes.clone(),
            doubts,
            pairs,
            unpaired: matching.unpaired,
            constraining: Vec::new(),
        };
        sentences::complete(&mut comparison);
        comparison
    }
}

/// `compare prod latest` after a night that made no run, or with its arguments swapped, would pass for nothing.
fn doubt_about_order(old: &Plan, new: &Plan) -> Option<Doubt> {
    let message = match new.created.cmp(&old.created) {
        Ordering::Equal if old.id == new.id => format!("Both sides are the same run, {}.", new.id),
        Ordering::Less => "The run that is checked is older than the one it is held against.".to_owned(),
        _ => return None,
    };
    Some(Doubt { kind: "order", message })
}
