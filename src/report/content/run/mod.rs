//! A run's report, from the verdict down to the command that repeats it.

mod criteria;
mod latency;
mod provenance;
mod quality;
mod timeline;
mod trade_off;
mod verdict;
mod weak_spots;

use std::io::{self, Write};

use indexmap::IndexSet;
use serde::Serialize;

use super::{comparison, flag, mode_title, when};
use crate::analysis::{Group, Judged, Summary, rows};
use crate::error::Result;
use crate::report::document::{Block, Cell, Document, Link, Panel};
use crate::report::figures::grouped;
use crate::report::html::{Details, Explorer, Flips, Source};
use crate::report::stack::identity;
use crate::report::terminal::{self, Page};
use crate::report::{Report, RowFormat, csv, json};
use crate::suite::{Metric, Split, View};
use crate::words::{count, listed};

/// Up to this many candidates, the modes' panels fit beside each other.
const FEW_CANDIDATES: usize = 3;

pub struct RunReport<'a> {
    judged: &'a Judged<'a>,
    summary: &'a Summary,
    /// The groups that may be held against each other: those of one mode, split and kind of start.
    rivals: Vec<&'a [Group]>,
    /// The view that decides.
    view: View,
}

impl Report for RunReport<'_> {
    fn figures(&self) -> impl Serialize {
        self.summary
    }

    fn table(&self, page: &mut Page) {
        terminal::run(page, self.summary);
    }

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()> {
        let mut rows = rows(self.judged);
        match format {
            RowFormat::Jsonl => rows.try_for_each(|row| json::line(out, &row.map_err(io::Error::other)?)),
            RowFormat::Csv => csv::requests(out, rows),
        }
    }

    fn document(&self) -> Document {
        let against_baseline = self.summary.assessment.comparison.iter().flat_map(comparison::sections);
        let own = [
            quality::funnels(self),
            quality::rates(self),
            quality::recovery(self),
            trade_off::section(self),
            weak_spots::heat_maps(self),
            weak_spots::errors(self),
            latency::section(self),
            provenance::section(self.summary),
        ];
        Document {
            kind: "Run",
            subject: self.summary.run.clone(),
            facts: facts(self),
            sections: against_baseline.chain(own).filter(|section| !section.panels.is_empty()).collect(),
            ..verdict::opening(self)
        }
    }

    fn details(&self) -> Result<Option<Details>> {
        let (judged, flips) = (self.judged, self.flips());
        match &self.summary.assessment.comparison {
            Some(compared) => comparison::explorer(compared, judged.run.baseline()?.as_ref(), judged, flips),
            None => Explorer::new(&[Source::of(judged, str::to_owned)], self.view, flips),
        }
        .map(|explorer| Some(Details::Cases(explorer)))
    }

    fn asides(&self) -> Vec<&str> {
        let doubts = self.summary.doubts.iter().map(|doubt| doubt.message.as_str());
        doubts.chain(self.summary.assessment.sentence.as_deref()).collect()
    }
}

impl<'a> RunReport<'a> {
    pub fn new(judged: &'a Judged<'a>, summary: &'a Summary) -> Self {
        let rivals = summary.groups.chunk_by(|a, b| (a.cold, a.split, a.mode) == (b.cold, b.split, b.mode));
        let mut rivals: Vec<_> = rivals.collect();
        rivals.sort_by_key(|groups| (groups[0].cold, groups[0].split != Split::Eval));
        Self { judged, summary, rivals, view: summary.suite.view }
    }

    fn flips(&self) -> Vec<Flips<'a>> {
        let Judged { suite, run, .. } = self.judged;
        let between_candidates =
            self.judged.flips_between_candidates(self.view).into_iter().map(|(mode, cases)| {
                (
                    run.plan.candidates.clone(),
                    mode,
                    cases.into_iter().map(|case| &*suite.cases[case].id).collect(),
                )
            });
        let between_repeats = self.summary.groups.iter().filter(|group| !group.cold).map(|group| {
            (
                vec![group.candidate.clone()],
                group.mode,
                group.unstable_cases.iter().map(String::as_str).collect(),
            )
        });
        [("candidates", between_candidates.collect()), ("repeats", between_repeats.collect())]
            .map(|(id, members)| Flips { id: id.to_owned(), label: format!("Between {id}"), members })
            .into()
    }

    /// For each mode, the groups that the report is chiefly about.
    fn chief_rivals(&self) -> impl Iterator<Item = &'a [Group]> {
        let which = |groups: &[Group]| (groups[0].cold, groups[0].split);
        self.rivals.iter().copied().filter(move |groups| which(groups) == which(self.rivals[0]))
    }

    /// A panel for each set of rivals that has something to show. Other splits and cold starts are folded.
    fn panels(&self, blocks: impl Fn(&[Group]) -> Vec<Block>) -> Vec<Panel> {
        let panel = |groups: &[Group]| {
            let (mut blocks, Group { mode, cold, split, .. }) = (blocks(groups), &groups[0]);
            let is_chief = self.chief_rivals().any(|chief| std::ptr::eq(chief, groups));
            let which = if *cold { "cold starts".to_owned() } else { format!("{split} cases") };
            let title = if is_chief { mode_title(*mode) } else { format!("{}, {which}", mode_title(*mode)) };
            let note = if is_chief { String::new() } else { count(groups[0].cases, "case") };
            blocks.retain(|block| !matches!(block, Block::Table(table) if table.rows.is_empty()));
            (!blocks.is_empty()).then_some(Panel {
                title,
                note,
                blocks,
                is_folded: !is_chief,
                ..Panel::default()
            })
        };
        self.rivals.iter().filter_map(|groups| panel(groups)).collect()
    }

    fn has_few_candidates(&self) -> bool {
        self.judged.run.plan.candidates.len() <= FEW_CANDIDATES
    }

    /// A group's requests, in the view that decides.
    fn link(&self, group: &Group) -> Link {
        let start = if group.cold { "cold" } else { "warm" };
        let link = Link::to_cases().with("candidate", &group.candidate).with("mode", group.mode);
        link.with("split", group.split).with("start", start)
    }

    fn name(&self, group: &Group) -> Cell {
        Cell { flag: flag(group.constrains), ..group.candidate.as_str().into() }.linked(self.link(group))
    }

    /// One metric of a group, leading to the requests that it counts.
    fn rate(&self, group: &Group, view: View, metric: Metric) -> Cell {
        let link = self.link(group).with("metric", metric);
        let link = if view == self.view { link } else { link.with("view", view) };
        Cell::rate(group.views[view].rate(metric)).toned(quality::tone_of(metric)).linked(link)
    }

    /// Which reply the figures are about.
    fn view_in_words(&self) -> &'static str {
        match self.view {
            View::First => "the first reply, as it came",
            View::Repaired => "the first reply, with any code fence or prose removed",
            View::Final => "the last reply, after retries and repair",
        }
    }
}

/// What "passes" means for these groups: `semantic`, unless their cases have no key.
fn goal(groups: &[Group]) -> Metric {
    if has(groups, Metric::Semantic) { Metric::Semantic } else { Metric::Schema }
}

fn has(groups: &[Group], metric: Metric) -> bool {
    groups.iter().any(|group| group.views.first.rate(metric).is_some())
}

fn facts(run: &RunReport) -> Vec<String> {
    let (summary, requests) = (run.summary, run.judged.requests.len());
    let servers = summary.manifest.iter().flat_map(|manifest| manifest.servers());
    let servers: IndexSet<String> = servers.map(|(server, _)| identity(server, false)).collect();
    vec![
        summary.suite.name.clone(),
        count(summary.suite.cases, "case"),
        format!("{} request{}", grouped(requests), if requests == 1 { "" } else { "s" }),
        if servers.is_empty() { "answers made elsewhere".to_owned() } else { listed(servers) },
        when(summary.created),
    ]
}
