//! What handing the schema to the server does to one candidate. It is measured, and gets no verdict.

use serde::Serialize;

use super::measures::{Readings, Shift, Subject, moved};
use super::side::{Side, meet};
use crate::analysis::wording::signed;
use crate::analysis::{Judgement, Request};
use crate::stats::difference;
use crate::suite::{Metric, Mode, View};
use crate::words::count;

/// `old` is free and `new` is constrained.
#[derive(Debug, Clone, Serialize)]
pub struct Constraining {
    pub candidate: String,
    /// Syntax and schema and, where cases have keys, semantic and silent wrong.
    pub measures: Vec<Shift>,
    /// Conditional: right answers, among the requests that fit the schema, in the cases that have some in both
    /// modes. What constraining gains in syntax cannot hide a loss here.
    pub meaning: Option<Shift>,
    /// The cases that are right less often when constrained.
    pub broke: Vec<String>,
    pub sentence: String,
}

impl Constraining {
    pub(super) fn of(side: &Side, cases: &[usize], view: View) -> Vec<Self> {
        let candidates = 0..side.judged.run.plan.candidates.len();
        candidates.filter_map(|candidate| Self::of_candidate(side, candidate, cases, view)).collect()
    }

    fn of_candidate(side: &Side, candidate: usize, cases: &[usize], view: View) -> Option<Self> {
        let (judged, [free, constrained]) =
            (side.judged, [Mode::Free, Mode::Constrained].map(|mode| side.series.get(&(candidate, mode))));
        let met = meet(cases, free?, constrained?);
        let read = |metric: Metric, counts: fn(&Judgement) -> bool| -> Readings {
            let cases = met.iter().filter(|met| judged.applies(metric, met.case)).map(|met| {
                let [old, new]: [Vec<&Judgement>; 2] = [met.old, met.new].map(|requests: &[&Request]| {
                    requests
                        .iter()
                        .map(|request| &request.views[view])
                        .filter(|reply| counts(reply))
                        .collect()
                });
                (met.case, Subject::Metric(metric).read(judged, met.case, &old, &new))
            });
            cases.filter(|(_, paired)| paired.change().is_some()).collect()
        };
        let shift = |metric: Metric, readings: &Readings| {
            let found = difference(readings.iter().map(|(_, paired)| *paired))?;
            Some(Subject::Metric(metric).shift(judged, readings, found, false))
        };
        let metrics = [Metric::Syntax, Metric::Schema, Metric::Semantic, Metric::SilentWrong];
        let measures: Vec<Shift> =
            metrics.into_iter().filter_map(|metric| shift(metric, &read(metric, |_| true))).collect();
        let meaning = shift(Metric::Semantic, &read(Metric::Semantic, |reply| reply.schema == Some(true)))
            .map(|shift| Shift { label: "right, where both fit the schema".to_owned(), ..shift });

        let name = side.name((candidate, Mode::Free));
        let moves = |shift: &Shift| format!("{} by {}", shift.label, signed(shift.difference));
        let mut sentence = format!("Constraining {name} moves {} points", moves(measures.get(1)?));
        if let [_, _, right, silent] = &measures[..] {
            let (fixed, broken) = (count(right.gains, "case"), right.losses);
            sentence +=
                &format!(", {} and {}: it fixes {fixed} and breaks {broken}", moves(right), moves(silent));
        }
        let broke = moved(judged, &read(Metric::Semantic, |_| true), -1.0);
        Some(Self { candidate: name.to_owned(), measures, meaning, broke, sentence: sentence + "." })
    }
}
