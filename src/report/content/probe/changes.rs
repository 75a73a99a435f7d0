//! The report of what changed between two probes.

use std::io::{self, Write};

use serde::Serialize;

use super::{MOST_ROWS, evidence, label, status};
use crate::error::Result;
use crate::probe::{self, Comparison, Direction, StatusChange};
use crate::report::document::{Block, Check, Document, InComment, Panel, Section, Table, Tone};
use crate::report::html::Details;
use crate::report::terminal::{self, Page};
use crate::report::{Report, RowFormat, csv, json};
use crate::words::count;

const CHANGE_COLUMNS: &str =
    "new.candidate new.keyword new.variant new.pointer direction old.status new.status";

impl Report for Comparison {
    fn figures(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        terminal::probe_comparison(page, self);
    }

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()> {
        let mut changes = self.pairs.iter().flat_map(|pair| &pair.changes);
        match format {
            RowFormat::Jsonl => changes.try_for_each(|change| json::line(out, change)),
            RowFormat::Csv => csv::records(out, CHANGE_COLUMNS, changes),
        }
    }

    fn document(&self) -> Document {
        let row = |StatusChange { direction, old, new }: &StatusChange| {
            vec![label(&vec![Some(new)]), status(old.status), status(new.status), direction.as_str().into()]
        };
        let title = |pair: &probe::Pair| {
            format!(
                "{} on {}, against {} on {}",
                pair.candidate, pair.new_server, pair.against, pair.old_server
            )
        };
        let panel = |pair: &probe::Pair| {
            let table = Table::new("list", ["Keyword", "Was", "Now", "Change"], pair.changes.iter().map(row));
            Panel {
                title: title(pair),
                blocks: vec![Block::Text(pair.summary.clone()), Block::Table(table)],
                ..Panel::default()
            }
        };
        let changes = || self.pairs.iter().flat_map(|pair| &pair.changes);
        let [worse, better] = [Direction::Worse, Direction::Better]
            .map(|way| changes().filter(|it| it.direction == way).count());
        let panels = self.pairs.iter().map(panel).collect();
        let check = |pair: &probe::Pair| Check {
            group: pair.candidate.clone(),
            name: title(pair),
            tone: Tone::Good,
            message: pair.summary.clone(),
        };
        Document {
            kind: "Probe",
            subject: format!("{} against {}", self.new, self.old),
            verdict: match changes().count() {
                0 => "No finding changed.".to_owned(),
                all => format!(
                    "{} changed: {worse} for the worse and {better} for the better.",
                    count(all, "finding")
                ),
            },
            sections: vec![Section {
                name: "Changes",
                title: "What changed",
                panels,
                in_comment: InComment::Open,
                ..Section::default()
            }],
            checks: self.pairs.iter().map(check).collect(),
            ..Document::default()
        }
    }

    fn details(&self) -> Result<Option<Details>> {
        let panel = |StatusChange { old, new, .. }: &StatusChange| {
            let sides = [("Was", old), ("Now", new)].map(|(when, it)| (when, it.status, &it.evidence));
            Panel {
                note: new.candidate.clone(),
                ..evidence::panel(label(&vec![Some(new)]).in_words(), sides.into_iter(), new)
            }
        };
        let panels: Vec<Panel> =
            self.pairs.iter().flat_map(|pair| &pair.changes).take(MOST_ROWS).map(panel).collect();
        Ok((!panels.is_empty()).then(|| {
            Details::Evidence(Section { name: "Evidence", title: "Evidence", panels, ..Section::default() })
        }))
    }
}
