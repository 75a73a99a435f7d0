//! Who is held against whom. Modes never mix.

use serde::Serialize;

use super::cases::Pairing;
use super::side::{Series, Side};
use crate::analysis::{Judged, Status};
use crate::error::{Error, Result, suggest};
use crate::record::{Plan, Run};
use crate::suite::Mode;
use crate::words::some_of;

/// A candidate in a mode that nothing could be held against.
#[derive(Debug, Clone, Serialize)]
pub struct Unpaired {
    pub candidate: String,
    pub mode: Mode,
    /// Whether it is the old run that has it.
    pub in_old: bool,
    pub text: String,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Match {
    pub old: Series,
    pub new: Series,
}

/// The candidates of a run, and the modes in which each was measured.
pub(super) struct Roster<'a> {
    pub names: &'a [String],
    pub series: Vec<Series>,
}

impl Roster<'_> {
    fn position(&self, name: &str) -> Result<usize> {
        self.names.iter().position(|known| known == name).ok_or_else(|| {
            Error::input(format!("there is no candidate `{name}` to compare against"))
                .help(suggest(name, self.names.iter().map(String::as_str)))
        })
    }

    fn unpaired(&self, in_old: bool, why: &str, is_paired: impl Fn(Series) -> bool) -> Vec<Unpaired> {
        let describe = |&(candidate, mode): &Series| {
            let candidate = self.names[candidate].clone();
            Unpaired { text: format!("{candidate} in {mode} mode, {why}"), candidate, mode, in_old }
        };
        self.series.iter().filter(|&&series| !is_paired(series)).map(describe).collect()
    }
}

pub(super) struct Matching {
    pub matches: Vec<Match>,
    pub unpaired: Vec<Unpaired>,
    /// Something that was meant to be compared was not, so that the pairs alone cannot make a pass.
    pub has_gap: bool,
}

impl Matching {
    /// Each candidate against the largest weights of its model, and those against the first candidate.
    pub fn within(side: &Side, against: Option<&str>) -> Result<Self> {
        let (plan, roster) = (&side.judged.run.plan, side.roster());
        let named = against.map(|name| roster.position(name)).transpose()?;
        let facts = |candidate: usize| plan.candidate(&plan.candidates[candidate])?.observed.as_ref();
        let model = |candidate| {
            facts(candidate).and_then(|facts| facts.architecture.as_ref().zip(facts.parameter_count))
        };
        let largest = |candidate: usize| {
            let kin = (0..plan.candidates.len())
                .filter(|&other| model(other).is_some() && model(other) == model(candidate));
            kin.rev()
                .max_by_key(|&other| facts(other).and_then(|facts| facts.size_bytes))
                .unwrap_or(candidate)
        };
        let (top, largest): (_, Vec<usize>) =
            (named.unwrap_or_else(|| largest(0)), (0..plan.candidates.len()).map(largest).collect());
        let reference = |candidate: usize| {
            let own = Some(largest[candidate]).filter(|&largest| largest != candidate);
            (candidate != top).then(|| named.or(own).unwrap_or(0))
        };
        let matches = matches(&roster, &roster, reference);
        let is_paired = |series: Series| series.0 == top || matches.iter().any(|found| found.new == series);
        let unpaired = roster.unpaired(false, "as its reference was not measured in that mode", is_paired);
        Ok(Self { has_gap: !unpaired.is_empty(), matches, unpaired })
    }

    /// By name, or with each other when each run has one candidate.
    pub fn between(old: Roster, new: Roster, against: Option<&str>) -> Result<Self> {
        let only = (old.names.len() == 1 && new.names.len() == 1).then_some(0);
        let named = against.map(|name| old.position(name)).transpose()?.or(only);
        let matches =
            matches(&old, &new, |candidate| named.or_else(|| old.position(&new.names[candidate]).ok()));
        let added = new.unpaired(false, "which only the new run has", |series| {
            matches.iter().any(|found| found.new == series)
        });
        let gone = old.unpaired(true, "which only the old run has", |series| {
            against.is_some_and(|name| old.names[series.0] != name)
                || matches.iter().any(|found| found.old == series)
        });
        // One more or one fewer is a choice. Leftovers on both sides look like a candidate that was renamed.
        Ok(Self { has_gap: !added.is_empty() && !gone.is_empty(), unpaired: [added, gone].concat(), matches })
    }

    /// The old and the new candidate of each match or, without any, the first of each run.
    pub fn names<'a>(&self, old: &'a Plan, new: &'a Plan) -> impl Iterator<Item = (&'a str, &'a str)> {
        let matched = self.matches.iter().map(|found| (found.old.0, found.new.0));
        matched.chain(self.matches.is_empty().then_some((0, 0))).filter_map(|(against, candidate)| {
            Some((old.candidates.get(against)?.as_str(), new.candidates.get(candidate)?.as_str()))
        })
    }
}

fn matches(old: &Roster, new: &Roster, reference: impl Fn(usize) -> Option<usize>) -> Vec<Match> {
    let found = new.series.iter().filter_map(|&(candidate, mode)| {
        let against = (reference(candidate)?, mode);
        old.series.contains(&against).then_some(Match { old: against, new: (candidate, mode) })
    });
    let mut matches: Vec<Match> = found.collect();
    matches.sort_by_key(|found| (found.new.1, found.new.0));
    matches
}

/// Refuses a plan whose run could not be held against `baseline`. Gives the cases that pair, as positions in
/// the plan's suite, and what will go uncompared.
pub fn ensure_comparable(baseline: &Run, plan: &Plan) -> Result<(Vec<usize>, Vec<Unpaired>)> {
    let (id, pairing) = (&baseline.plan.id, Pairing::between(&baseline.plan, plan, &plan.suite));
    let judged: Judged = pairing.judge(baseline, &plan.suite)?;
    if judged.status() != Status::Complete {
        return Err(Error::input(format!(
            "the baseline {id} is not a complete run: it is {}",
            judged.status()
        ))
        .help("finish it with `jsonassay resume`, or take a run that did not stop early"));
    }
    if pairing.cases.is_empty() {
        let error = Error::input(format!("no case would pair with the baseline {id}")).help(
            "a case pairs when its id, input and contract are unchanged, and it is not a `dev` case; \
                   for a new suite, make a run without --baseline and approve it",
        );
        return Err(pairing.changes().into_iter().fold(error, |error, change| error.detail(change.text)));
    }
    let old = Side::new(&judged).roster();
    let modes = &plan.protocol.modes;
    let series =
        (0..plan.candidates.len()).flat_map(|candidate| modes.iter().map(move |&mode| (candidate, mode)));
    let matching =
        Matching::between(old, Roster { names: &plan.candidates, series: series.collect() }, None)?;
    if matching.matches.is_empty() {
        let texts: Vec<&str> = matching.unpaired.iter().map(|unpaired| unpaired.text.as_str()).collect();
        let error = Error::input(format!("no candidate would pair with the baseline {id}")).help(format!(
            "candidates pair by name and mode: name yours as in the baseline ({}) with --model NAME=MODEL",
            some_of(&baseline.plan.candidates)
        ));
        return Err(texts.into_iter().fold(error, Error::detail));
    }
    Ok((pairing.cases, matching.unpaired))
}
