//! A probe's report.

mod changes;
mod evidence;

use std::io::{self, Write};

use serde::Serialize;

use super::when;
use crate::error::Result;
use crate::probe::{self, Finding, SchemaReport, Status};
use crate::report::document::{
    Block, Cell, Check, Document, Headline, InComment, Link, Panel, Section, Table, Tone,
};
use crate::report::figures::WORST_FIRST;
use crate::report::html::Details;
use crate::report::terminal::{self, Page};
use crate::report::{Report, RowFormat, csv, json};
use crate::words::{count, some_of};

const FINDING_COLUMNS: &str =
    "candidate keyword variant pointer status schema evidence.summary evidence.reply.output";
const MOST_HEADLINES: usize = 4;
/// A suite with a schema for each case can have constraints without end.
const MOST_ROWS: usize = 1000;

/// The findings of each candidate on one probe or constraint.
type Row<'a> = Vec<Option<&'a Finding>>;

impl Report for probe::Report {
    fn figures(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        terminal::probe(page, self);
    }

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()> {
        match format {
            RowFormat::Jsonl => self.findings.iter().try_for_each(|finding| json::line(out, finding)),
            RowFormat::Csv => csv::records(out, FINDING_COLUMNS, &self.findings),
        }
    }

    fn document(&self) -> Document {
        let rows = worst_first(self);
        let has_failed = self.schemas.iter().any(|schema| schema.fails);
        // What follows a warning's colon is its evidence.
        let warnings = self.candidates.iter().flat_map(|candidate| {
            let claims = candidate.warnings.iter().filter_map(|warning| warning.split(": ").next());
            claims.map(|claim| format!("{}: {}.", candidate.name, claim.trim_end_matches('.')))
        });
        let subject = self.suite.clone().unwrap_or_else(|| "schema keywords".to_owned());
        Document {
            kind: "Probe",
            subject: self.probe.clone(),
            facts: vec![subject, count(self.candidates.len(), "candidate"), when(self.created)],
            badge: has_failed.then(|| Cell::status(Tone::Bad, "Fail")),
            verdict: sentence(self, &rows),
            headlines: self
                .candidates
                .iter()
                .filter(|_| self.candidates.len() <= MOST_HEADLINES)
                .map(headline)
                .collect(),
            grounds: schemas(self),
            doubts: warnings.collect(),
            sections: vec![findings(self, &rows)],
            checks: checks(self),
            ..Document::default()
        }
    }

    fn details(&self) -> Result<Option<Details>> {
        let rows = worst_first(self);
        let of_rows = rows.iter().take(MOST_ROWS).enumerate().map(|(index, row)| Panel {
            anchor: anchor(index),
            ..evidence::panel(
                label(row).in_words(),
                row.iter().flatten().map(|it| (&*it.candidate, it.status, &it.evidence)),
                lead(row),
            )
        });
        let offers = self.schemas.iter().filter_map(evidence::offer);
        let panels = offers.chain(of_rows).collect();
        let lead = "The schema as it was sent, and each reply as it came.".to_owned();
        Ok(Some(Details::Evidence(Section {
            name: "Evidence",
            title: "Evidence",
            lead,
            panels,
            ..Section::default()
        })))
    }

    fn asides(&self) -> Vec<&str> {
        self.candidates.iter().flat_map(|candidate| &candidate.warnings).map(String::as_str).collect()
    }
}

fn status(status: Status) -> Cell {
    let tone = match status {
        Status::Enforced => Tone::Good,
        Status::Ignored | Status::OverConstrained => Tone::Unsure,
        Status::Dropped | Status::Rejected | Status::Crashed => Tone::Bad,
        Status::Inconclusive | Status::Skipped => Tone::Quiet,
    };
    Cell::status(tone, status.as_str().replace('_', "-"))
}

fn worst_first(report: &probe::Report) -> Vec<Row<'_>> {
    let gravity = |finding: &&Finding| WORST_FIRST.iter().position(|&each| each == finding.status);
    let mut rows = report.rows();
    rows.sort_by_cached_key(|row| row.iter().flatten().map(gravity).min());
    rows
}

fn lead<'a>(row: &Row<'a>) -> &'a Finding {
    row.iter().flatten().next().expect("a row comes from a finding")
}

fn label(row: &Row) -> Cell {
    let finding = lead(row);
    Cell::from(finding.pointer.as_ref().map_or_else(|| finding.keyword.clone(), |_| finding.label()))
        .noted(&finding.variant)
}

fn differs(row: &Row) -> bool {
    row.iter().flatten().any(|finding| finding.status != lead(row).status)
}

fn anchor(row: usize) -> String {
    format!("evidence-{row}")
}

fn sentence(report: &probe::Report, rows: &[Row]) -> String {
    let failing: Vec<&SchemaReport> =
        report.schemas.iter().filter(|schema| schema.status != Status::Enforced).collect();
    if let Some(worst) = failing.iter().min_by_key(|schema| !schema.fails) {
        let more = (failing.len() > 1).then(|| format!(" {} more are below.", failing.len() - 1));
        return worst.summary.clone() + &more.unwrap_or_default();
    }
    let all = count(rows.len(), if report.suite.is_some() { "constraint" } else { "probe" });
    let enforced =
        rows.iter().filter(|row| row.iter().flatten().all(|it| it.status == Status::Enforced)).count();
    let fatal = rows.iter().filter(|row| row.iter().flatten().any(|it| it.status.is_fatal())).count();
    let opening = match &report.candidates[..] {
        [one] => format!("{} enforced {enforced} of {all}", one.server),
        _ => {
            let apart = rows.iter().filter(|row| differs(row)).count();
            let apart = if apart == 0 {
                "and the candidates agree on all".to_owned()
            } else {
                format!("and {apart} set the candidates apart")
            };
            format!("Of {all}, {enforced} held everywhere, {apart}")
        }
    };
    if fatal > 0 { format!("{opening}. {fatal} lost the whole schema.") } else { opening + "." }
}

fn headline(candidate: &probe::CandidateReport) -> Headline {
    let figure = |tone| {
        let counts = candidate.counts.iter().filter(|(each, _)| status(**each).tone == tone);
        let parts: Vec<String> =
            counts.clone().map(|(each, number)| format!("{number} {}", status(*each).text)).collect();
        let note = if tone == Tone::Good {
            format!("of {}", candidate.counts.values().sum::<usize>())
        } else {
            parts.join(", ")
        };
        Cell::from(counts.map(|(_, number)| number).sum::<usize>().to_string()).noted(note).toned(tone)
    };
    let figures = [("Enforced", Tone::Good), ("Not as written", Tone::Unsure), ("Schema lost", Tone::Bad)];
    Headline {
        title: candidate.server.clone(),
        subject: candidate.name.as_str().into(),
        figures: figures.map(|(name, tone)| (name, figure(tone))).into(),
    }
}

fn schemas(report: &probe::Report) -> Vec<Block> {
    let row = |schema: &SchemaReport| {
        let offer = schema.offer.as_ref().map(|offer| offer.summary.replace('`', "")).unwrap_or_default();
        let name = Cell::from(schema.name.as_str()).noted(count(schema.cases.len(), "case"));
        vec![
            name,
            schema.candidate.as_str().into(),
            status(schema.status),
            format!("{} {offer}", schema.summary).into(),
        ]
    };
    let rows: Vec<_> =
        report.schemas.iter().filter(|schema| schema.status != Status::Enforced).map(row).collect();
    (!rows.is_empty())
        .then(|| Block::Table(Table::new("list", ["Schema", "Candidate", "Status", "Cause"], rows)))
        .into_iter()
        .collect()
}

/// Where the candidates differ, a table. Where they agree, a list for each status.
fn findings(report: &probe::Report, rows: &[Row]) -> Section {
    let shown =
        rows.iter().take(MOST_ROWS).enumerate().map(|(index, row)| (Link::to_anchor(&anchor(index)), row));
    let (apart, agreed): (Vec<_>, Vec<_>) = shown.partition(|(_, row)| differs(row));
    let mut panels = Vec::new();
    if !apart.is_empty() {
        let row = |(link, row): &(Link, &Row)| {
            let statuses = row.iter().map(|finding| finding.map(|it| status(it.status)).unwrap_or_default());
            [label(row).linked(link.clone())].into_iter().chain(statuses).collect()
        };
        let names = report
            .candidates
            .iter()
            .map(|candidate| Cell::from(candidate.name.as_str()).noted(&candidate.server));
        let table =
            Table::new("list matrix", ["Keyword".into()].into_iter().chain(names), apart.iter().map(row));
        let legend = Table::facts(report.legend.iter().map(|(each, meaning)| (status(*each), *meaning)));
        let blocks = vec![
            Block::Table(table),
            Block::Folded("What each status means".to_owned(), vec![Block::Table(legend)]),
        ];
        panels.push(Panel { title: "The candidates differ".to_owned(), blocks, ..Panel::default() });
    }
    for found in WORST_FIRST {
        let alike = agreed.iter().filter(|(_, row)| lead(row).status == found);
        let names: Vec<Cell> = alike.map(|(link, row)| label(row).linked(link.clone())).collect();
        if !names.is_empty() {
            let title = status(found).noted(format!("({}) {}", names.len(), found.meaning()));
            panels.push(Panel::untitled(vec![Block::List(Box::new(title), names)]));
        }
    }
    let beyond =
        (rows.len() > MOST_ROWS).then(|| format!("The JSON report has {} more.", rows.len() - MOST_ROWS));
    panels.extend(beyond.map(|text| Panel::untitled(vec![Block::Text(text)])));
    Section {
        name: "Findings",
        title: "What the server does with each keyword",
        lead: "The worst come first. What a server does not enforce, your own validation has to catch."
            .to_owned(),
        panels,
        in_comment: InComment::Open,
        ..Section::default()
    }
}

/// As with the exit code, only a suite's schema can fail. A keyword that does not hold is skipped.
fn checks(report: &probe::Report) -> Vec<Check> {
    let tone = |found: Status| if found == Status::Enforced { Tone::Good } else { Tone::Quiet };
    let schemas = report.schemas.iter().map(|schema| Check {
        group: schema.candidate.clone(),
        name: format!("{} is applied", schema.name),
        tone: if schema.fails { Tone::Bad } else { tone(schema.status) },
        message: format!("{} Cases: {}.", schema.summary, some_of(&schema.cases)),
    });
    let findings = report.findings.iter().map(|finding| Check {
        group: finding.candidate.clone(),
        name: format!("{} is enforced", label(&vec![Some(finding)]).in_words()),
        tone: tone(finding.status),
        message: format!("{}: {}", finding.status, finding.status.meaning()),
    });
    schemas.chain(findings).collect()
}
