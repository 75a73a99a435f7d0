//! What a pair is tested on: the overall rates, each family and each critical field.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::wording::signed;
use crate::analysis::{Judged, Judgement};
use crate::stats::{Difference, Direction, Paired, Role, Tally, Watched};
use crate::suite::Metric;

/// How one rate moved, over the cases that both sides answered. Every case weighs the same.
#[derive(Debug, Clone, Serialize)]
pub struct Shift {
    /// `metric`, `family` or `field`.
    pub kind: &'static str,
    pub name: String,
    /// As a sentence names it: "right answers", "the family units".
    pub label: String,
    pub cases: u64,
    pub old: f64,
    pub new: f64,
    /// The cases that got better and worse. For silent wrong, better is fewer.
    pub gains: u64,
    pub losses: u64,
    /// New minus old, with its 95% interval.
    pub difference: f64,
    pub low: f64,
    pub high: f64,
    pub p: f64,
    pub direction: Direction,
    /// Whether it is significantly worse beyond the margin, after the correction for testing them all.
    pub regressed: bool,
    /// The cases that got worse in it, where it regressed.
    pub broke: Vec<String>,
    /// The difference in points: "-20 (-28.1 to -12.3)".
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject<'a> {
    Metric(Metric),
    Family(&'a str),
    Field(usize),
}

/// Each case's result in one measure. Higher is better.
pub(super) type Readings = Vec<(usize, Paired)>;

impl Subject<'_> {
    fn is_good(self, judged: &Judged, case: usize, reply: &Judgement) -> bool {
        match self {
            Self::Metric(Metric::SilentWrong) => !reply.counts(Metric::SilentWrong),
            Self::Metric(metric) => reply.counts(metric),
            Self::Family(_) if judged.applies(Metric::Semantic, case) => reply.counts(Metric::Semantic),
            Self::Family(_) => reply.counts(Metric::Schema),
            Self::Field(field) => reply.has_right(field),
        }
    }

    pub fn read(self, judged: &Judged, case: usize, old: &[&Judgement], new: &[&Judgement]) -> Paired {
        let [old, new] = [old, new].map(|replies| {
            let mut tally = Tally::default();
            replies.iter().for_each(|reply| tally.record(self.is_good(judged, case, reply)));
            tally
        });
        Paired { old, new }
    }

    /// `found` is the difference over `readings`, in which higher is better.
    pub fn shift(self, judged: &Judged, readings: &Readings, found: Difference, regressed: bool) -> Shift {
        let (kind, name) = match self {
            Self::Metric(metric) => ("metric", metric.as_str()),
            Self::Family(family) => ("family", family),
            Self::Field(field) => ("field", judged.judge.fields()[field].path.as_str()),
        };
        let label = match self {
            Self::Metric(Metric::Semantic) => "right answers".to_owned(),
            Self::Metric(Metric::SilentWrong) => "silent wrong answers".to_owned(),
            Self::Metric(Metric::Syntax) => "answers that parse".to_owned(),
            Self::Metric(_) => format!("answers that pass the {name}"),
            Self::Family(_) => format!("the family {name}"),
            Self::Field(_) => format!("the critical field {name}"),
        };
        let mean = |side: fn(&Paired) -> Tally| {
            let shares = readings.iter().map(|(_, paired)| side(paired));
            shares.map(|tally| f64::from(tally.passed) / f64::from(tally.total)).sum::<f64>()
                / readings.len() as f64
        };
        let (old, new) = (mean(|paired| paired.old), mean(|paired| paired.new));
        let (old, new, difference, low, high) = if self == Self::Metric(Metric::SilentWrong) {
            (1.0 - old, 1.0 - new, 0.0 - found.difference, 0.0 - found.high, 0.0 - found.low)
        } else {
            (old, new, found.difference, found.low, found.high)
        };
        let Difference { cases, gains, losses, p, direction, .. } = found;
        let broke = if regressed { moved(judged, readings, -1.0) } else { Vec::new() };
        let text = format!("{} ({} to {})", signed(difference), signed(low), signed(high));
        let name = name.to_owned();
        Shift {
            kind,
            name,
            label,
            cases,
            old,
            new,
            gains,
            losses,
            difference,
            low,
            high,
            p,
            direction,
            regressed,
            broke,
            text,
        }
    }
}

/// The ids of the cases that moved the way of `sign`, those that moved most first.
pub(super) fn moved(judged: &Judged, readings: &Readings, sign: f64) -> Vec<String> {
    let changes = readings.iter().filter_map(|(case, paired)| Some((*case, paired.change()? * sign)));
    let mut moved: Vec<(usize, f64)> = changes.filter(|(_, change)| *change > 0.0).collect();
    moved.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    moved.into_iter().map(|(case, _)| judged.suite.cases[case].id.clone()).collect()
}

/// The measures of a comparison. They follow from the suite and the paired cases, and never from the answers.
/// The first is the one that a pair's own figures are of.
pub(super) struct Measures<'a> {
    judged: &'a Judged<'a>,
    pub subjects: Vec<Subject<'a>>,
    pub watched: Vec<Watched>,
    overall: &'static [Metric],
    families: BTreeMap<&'a str, usize>,
    /// For each of the judge's fields, its measure.
    fields: Vec<Option<usize>>,
}

impl<'a> Measures<'a> {
    pub fn new(judged: &'a Judged<'a>, cases: &[usize]) -> Self {
        let has_keys = cases.iter().any(|&case| judged.applies(Metric::Semantic, case));
        let overall: &[Metric] = if has_keys {
            &[Metric::Semantic, Metric::SilentWrong, Metric::Schema]
        } else {
            &[Metric::Schema]
        };
        let mut subjects: Vec<Subject> = overall.iter().copied().map(Subject::Metric).collect();
        let mut add = |subject| {
            subjects.push(subject);
            subjects.len() - 1
        };
        // A field or a family that is the whole of everything would only test the same thing twice.
        let fields = judged.judge.fields().iter().enumerate();
        let fields = fields
            .map(|(index, field)| {
                (field.critical && field.parent.is_some()).then(|| add(Subject::Field(index)))
            })
            .collect();
        let family = |&case: &usize| judged.suite.cases[case].family.as_deref();
        let mut families = BTreeMap::new();
        if cases.iter().any(|case| family(case) != family(&cases[0])) {
            families.extend(cases.iter().filter_map(family).map(|name| (name, 0)));
            families.iter_mut().for_each(|(name, position)| *position = add(Subject::Family(name)));
        }
        let watch = |subject: &Subject| {
            let role = match subject {
                Subject::Metric(Metric::Schema) if has_keys => Role::Overall,
                Subject::Metric(_) => Role::Gate,
                _ => Role::Secondary,
            };
            Watched { role, cases: 0 }
        };
        let mut watched: Vec<Watched> = subjects.iter().map(watch).collect();
        let measures = Self { judged, subjects, watched: Vec::new(), overall, families, fields };
        cases
            .iter()
            .flat_map(|&case| measures.of_case(case))
            .for_each(|position| watched[position].cases += 1);
        Self { watched, ..measures }
    }

    fn of_case(&self, case: usize) -> impl Iterator<Item = usize> {
        let overall = (0..self.overall.len())
            .filter(move |&position| self.judged.applies(self.overall[position], case));
        let fields = self.judged.judge.fields_of(case).iter().filter_map(|&field| self.fields[field]);
        let family = self.judged.suite.cases[case].family.as_deref().and_then(|name| self.families.get(name));
        overall.chain(fields).chain(family.copied())
    }

    /// A case's result in each measure that it counts towards.
    pub fn read(
        &self,
        case: usize,
        old: &[&Judgement],
        new: &[&Judgement],
    ) -> impl Iterator<Item = (usize, Paired)> {
        self.of_case(case)
            .map(move |position| (position, self.subjects[position].read(self.judged, case, old, new)))
    }
}
