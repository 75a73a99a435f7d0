//! A comparison's report. A run with a baseline holds the same parts.

mod tables;

use std::collections::HashSet;
use std::io::{self, Write};

use serde::Serialize;

use super::{badge, stack, when};
use crate::analysis::{Comparison, Judged, Pair};
use crate::error::Result;
use crate::record::Run;
use crate::report::document::{Block, Cell, Check, Document, Link, Panel, Section, Table, Tone};
use crate::report::html::{Details, Explorer, Flips, Source};
use crate::report::terminal::{self, Page};
use crate::report::{Report, RowFormat, csv, json};
use crate::stats::Verdict;
use crate::suite::Mode;
use crate::words::{count, some_of};

pub(super) use self::tables::{grounds, sections};

const PAIR_COLUMNS: &str = "candidate against mode cases gains losses difference low high direction verdict \
    cases_needed latency.ratio latency.low latency.high latency.comparable memory.old_bytes memory.new_bytes \
    broke fixed sentence";

pub struct ComparisonReport<'a> {
    pub comparison: &'a Comparison,
    /// Absent when the candidates of one run are compared.
    pub old: Option<&'a Run>,
    pub new: &'a Judged<'a>,
}

impl Report for ComparisonReport<'_> {
    fn figures(&self) -> impl Serialize {
        self.comparison
    }

    fn table(&self, page: &mut Page) {
        terminal::comparison(page, self.comparison);
    }

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()> {
        match format {
            RowFormat::Jsonl => self.comparison.pairs.iter().try_for_each(|pair| json::line(out, pair)),
            RowFormat::Csv => csv::records(out, PAIR_COLUMNS, &self.comparison.pairs),
        }
    }

    fn document(&self) -> Document {
        let Comparison { old, new, verdict, sentence, cases, doubts, .. } = self.comparison;
        Document {
            kind: "Comparison",
            subject: match old {
                Some(old) => format!("of {} with {}", new.run, old.run),
                None => format!("within {}", new.run),
            },
            facts: vec![new.suite.clone(), count(cases.paired, "paired case"), when(new.created)],
            badge: Some(status(*verdict)),
            verdict: sentence.clone(),
            grounds: grounds(self.comparison),
            doubts: doubts.iter().map(|doubt| doubt.message.clone()).collect(),
            sections: sections(self.comparison).into_iter().chain([self.setup()]).collect(),
            checks: checks(self.comparison),
            ..Document::default()
        }
    }

    fn details(&self) -> Result<Option<Details>> {
        explorer(self.comparison, self.old, self.new, Vec::new())
            .map(|explorer| Some(Details::Cases(explorer)))
    }

    fn asides(&self) -> Vec<&str> {
        self.comparison.doubts.iter().map(|doubt| doubt.message.as_str()).collect()
    }
}

impl ComparisonReport<'_> {
    fn setup(&self) -> Section {
        let Comparison { margin, view, max_slowdown, stop_early, .. } = *self.comparison;
        let terms = Table::facts([
            ("Margin", margin.to_string()),
            ("View that decides", view.to_string()),
            (
                "Limit on latency",
                max_slowdown.map_or_else(|| "none".to_owned(), |ratio| format!("{ratio} times")),
            ),
            ("Test", if stop_early { "anytime-valid, stopping early" } else { "paired by case" }.to_owned()),
        ]);
        let stacks = [self.new.run].into_iter().chain(self.old).filter_map(|run| {
            let (title, note) =
                (format!("Stack of the run {}", run.plan.id), format!("seed {}", run.plan.protocol.seed));
            Some(Panel { title, note, blocks: stack(run.plan.manifest.as_ref()?), ..Panel::default() })
        });
        let panels = [Panel::untitled(vec![Block::Table(terms)])].into_iter().chain(stacks).collect();
        Section {
            name: "Setup",
            title: "What was compared, and how",
            panels,
            is_appendix: true,
            ..Section::default()
        }
    }
}

pub(super) fn status(verdict: Verdict) -> Cell {
    badge(verdict.into(), verdict.as_str())
}

/// What the explorer calls a candidate of the old run.
fn old_name(candidate: &str) -> String {
    format!("{candidate} (old run)")
}

/// The explorer's names for a pair's two sides, the reference first.
fn sides(comparison: &Comparison, pair: &Pair) -> [String; 2] {
    let against = if comparison.old.is_some() { old_name(&pair.against) } else { pair.against.clone() };
    [against, pair.candidate.clone()]
}

fn who(comparison: &Comparison, Pair { candidate, against, .. }: &Pair) -> String {
    if comparison.old.is_some() && candidate == against {
        candidate.clone()
    } else {
        format!("{candidate} against {against}")
    }
}

fn flips_link(id: String) -> Link {
    Link::to_cases().with("flipped", id)
}

/// The new run's requests, and the old run's for the cases that pair. `flips` gains the comparison's own.
pub(super) fn explorer<'a>(
    comparison: &'a Comparison,
    old: Option<&Run>,
    new: &Judged,
    mut flips: Vec<Flips<'a>>,
) -> Result<Explorer> {
    let ids = |cases: &'a [String]| cases.iter().map(String::as_str).collect();
    let member = |pair: &Pair, cases| (sides(comparison, pair).to_vec(), pair.mode, ids(cases));
    let mut add = |id: String, label: String, members: Vec<_>| flips.push(Flips { id, label, members });
    let pairs = &comparison.pairs;
    add("broke".into(), "Broke".into(), pairs.iter().map(|pair| member(pair, &pair.broke)).collect());
    add("fixed".into(), "Fixed".into(), pairs.iter().map(|pair| member(pair, &pair.fixed)).collect());
    for (index, pair) in pairs.iter().enumerate() {
        let who = format!("{}, {}", who(comparison, pair), pair.mode);
        add(format!("broke-{index}"), format!("Broke: {who}"), vec![member(pair, &pair.broke)]);
        add(format!("fixed-{index}"), format!("Fixed: {who}"), vec![member(pair, &pair.fixed)]);
        for (position, shift) in pair.measures.iter().enumerate().filter(|(_, shift)| shift.regressed) {
            let label = format!("Worse in {}: {who}", shift.label);
            add(format!("worse-{index}-{position}"), label, vec![member(pair, &shift.broke)]);
        }
    }
    for (index, effect) in comparison.constraining.iter().enumerate() {
        let in_mode = |&mode| (vec![effect.candidate.clone()], mode, ids(&effect.broke));
        let label = format!("Broke when constrained: {}", effect.candidate);
        add(format!("constrained-{index}"), label, Mode::ALL.iter().map(in_mode).collect());
    }

    let cases = &comparison.cases;
    let unpaired: HashSet<&str> = cases.edited.iter().chain(&cases.removed).map(String::as_str).collect();
    let old = old.map(|old| Judged::of_cases(old, new.suite, |id| !unpaired.contains(id))).transpose()?;
    let mut sources = vec![Source::of(new, str::to_owned)];
    sources.extend(old.iter().map(|old| Source::of(old, old_name)));
    Explorer::new(&sources, comparison.view, flips)
}

/// One for each pair, and one for the verdict, which an unpaired candidate can also unsettle.
pub(super) fn checks(comparison: &Comparison) -> Vec<Check> {
    let suite = &comparison.new.suite;
    let of_pair = |pair: &Pair| {
        let broke = (!pair.broke.is_empty()).then(|| format!(" Broke: {}.", some_of(&pair.broke)));
        Check {
            group: format!("{suite}.{}", pair.mode),
            name: format!("{} has not regressed", who(comparison, pair)),
            tone: status(pair.verdict).tone,
            message: pair.sentence.clone() + &broke.unwrap_or_default(),
        }
    };
    let is_unexplained = !comparison.pairs.iter().any(|pair| pair.verdict == comparison.verdict);
    let whole = is_unexplained.then(|| Check {
        group: suite.clone(),
        name: "everything could be compared".to_owned(),
        tone: Tone::Unsure,
        message: comparison.sentence.clone(),
    });
    comparison.pairs.iter().map(of_pair).chain(whole).collect()
}
