//! The history's report: for each candidate and mode, its rates from run to run, marked where something changed.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::Serialize;

use super::{badge, flag, when};
use crate::analysis::{self, History, HistoryRun, Standing, Status, Trend};
use crate::report::document::{
    Block, Cell, Check, Document, InComment, Panel, Plot, Point, Scale, Section, Table, Tick, Tone, Trace,
};
use crate::report::figures::{metric_label, percent, percentile};
use crate::report::terminal::{self, Page};
use crate::report::{Report, RowFormat, csv, json};
use crate::stats::Rate;
use crate::suite::{Metric, Mode};
use crate::words::{count, listed};

/// Earlier runs are folded.
const OPEN_RUNS: usize = 7;
/// With more trends than this, the charts stand in pairs and their tables are folded.
const OPEN_TRENDS: usize = 1;
const MOST_CHANGES: usize = 4;
/// Beyond this many runs, a chart has lines and no dots.
const MOST_DOTS: usize = 60;
const POINT_COLUMNS: &str = "suite candidate mode run created status view verdict constrains \
    semantic.count semantic.of semantic.rate semantic.low semantic.high \
    silent_wrong.count silent_wrong.of silent_wrong.rate silent_wrong.low silent_wrong.high \
    schema.count schema.of schema.rate schema.low schema.high \
    latency_ms.n latency_ms.p50 latency_ms.p95 changes";

#[derive(Serialize)]
struct PointRow<'a> {
    suite: &'a str,
    candidate: &'a str,
    mode: Mode,
    verdict: Option<Standing>,
    changes: Vec<&'a str>,
    #[serde(flatten)]
    point: &'a analysis::Point,
}

impl Report for History {
    fn figures(&self) -> impl Serialize {
        self
    }

    fn table(&self, page: &mut Page) {
        terminal::history(page, self);
    }

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()> {
        if format == RowFormat::Jsonl {
            return self.runs.iter().try_for_each(|run| json::line(out, run));
        }
        let verdicts: &HashMap<_, _> = &self.runs.iter().map(|run| (&run.run, run.verdict)).collect();
        let rows = self.trends.iter().flat_map(|Trend { suite, candidate, mode, points }| {
            points.iter().map(move |point| {
                let changes = point.changed.iter().map(|change| change.text.as_str()).collect();
                PointRow { suite, candidate, mode: *mode, verdict: verdicts[&point.run], changes, point }
            })
        });
        csv::records(out, POINT_COLUMNS, rows)
    }

    fn document(&self) -> Document {
        let latest = self.runs.last();
        let trends = Section {
            name: "Trends",
            title: "From run to run",
            lead: "Rates over all requests, with 95% intervals. Figures on either side of a change do not measure \
                   the same thing: `jsonassay compare OLD NEW` tests one."
                .to_owned(),
            panels: self.trends.iter().map(|trend| trend_panel(trend, self.trends.len() > OPEN_TRENDS)).collect(),
            abreast: self.trends.len() > OPEN_TRENDS,
            in_comment: InComment::Folded,
            ..Section::default()
        };
        let span = self
            .runs
            .first()
            .filter(|_| self.runs.len() > 1)
            .zip(latest)
            .map(|(first, last)| format!("{} to {}", when(first.created), when(last.created)));
        let head = ["Run", "Suite", "Verdict", "Approved"];
        Document {
            kind: "History",
            subject: format!("of {}", count(self.runs.len(), "run")),
            facts: span.into_iter().collect(),
            badge: latest.and_then(|run| run.verdict).map(|verdict| badge(verdict, verdict.as_str())),
            verdict: sentence(&self.runs),
            remarks: latest.and_then(|run| run.sentence.clone()).into_iter().collect(),
            grounds: newest_first(&head, self.runs.iter().map(run_row).collect(), "list"),
            doubts: self.unreadable.clone(),
            sections: (!self.trends.is_empty()).then_some(trends).into_iter().collect(),
            checks: self.runs.iter().map(check).collect(),
            ..Document::default()
        }
    }

    fn asides(&self) -> Vec<&str> {
        self.unreadable.iter().map(String::as_str).collect()
    }
}

fn sentence(runs: &[HistoryRun]) -> String {
    let Some(latest) = runs.last() else { return "There is no run yet.".to_owned() };
    let did = match latest.verdict {
        _ if latest.status == Status::Incomplete => "is incomplete",
        Some(Standing::Pass) => "passed",
        Some(Standing::Inconclusive) => "was inconclusive",
        Some(Standing::Fail) => "failed",
        None => "had no criterion or baseline to meet",
    };
    let of_suite = runs.iter().rev().filter(|run| run.suite == latest.suite);
    let alike = of_suite.take_while(|run| {
        run.verdict.is_some() && (run.verdict, run.status) == (latest.verdict, latest.status)
    });
    let before = match alike.count() {
        ..=1 => String::new(),
        all => format!(", like the {} before it", count(all - 1, "run")),
    };
    format!("The latest run of {} {did}{before}.", latest.suite)
}

fn verdict(run: &HistoryRun) -> Cell {
    match (run.status, run.verdict) {
        (Status::Incomplete, _) => Cell::status(Tone::Unsure, "Incomplete"),
        (Status::StoppedEarly, Some(verdict)) => badge(verdict, verdict.as_str()).noted("stopped early"),
        (_, Some(verdict)) => badge(verdict, verdict.as_str()),
        (_, None) => Cell::status(Tone::Quiet, "None asked"),
    }
}

fn run_row(run: &HistoryRun) -> Vec<Cell> {
    let formerly =
        (!run.formerly_approved.is_empty()).then(|| format!("once {}", listed(&run.formerly_approved)));
    let approved = run.approved.iter().cloned().chain(formerly).collect::<Vec<_>>().join(", ");
    vec![
        Cell::from(run.run.as_str()).noted(when(run.created)),
        run.suite.as_str().into(),
        verdict(run),
        approved.into(),
    ]
}

fn check(run: &HistoryRun) -> Check {
    let Cell { tone, text, .. } = verdict(run);
    Check {
        group: run.suite.clone(),
        name: run.run.clone(),
        tone,
        message: run.sentence.clone().unwrap_or(text),
    }
}

fn newest_first(head: &[&str], mut rows: Vec<Vec<Cell>>, layout: &'static str) -> Vec<Block> {
    rows.reverse();
    let earlier = rows.split_off(rows.len().min(OPEN_RUNS));
    let table = |rows: Vec<_>| {
        (!rows.is_empty())
            .then(|| Block::Table(Table::new(layout, head.iter().copied(), rows).without_empty_columns()))
    };
    let title = count(earlier.len(), "earlier run");
    table(rows).into_iter().chain(table(earlier).map(|table| Block::Folded(title, vec![table]))).collect()
}

fn rate_of(point: &analysis::Point, metric: Metric) -> Option<Rate> {
    match metric {
        Metric::Semantic => point.semantic,
        Metric::SilentWrong => point.silent_wrong,
        _ => point.schema,
    }
}

fn changes(point: &analysis::Point) -> String {
    let more = point.changed.len().saturating_sub(MOST_CHANGES);
    let shown = point.changed.iter().take(MOST_CHANGES).map(|change| change.text.clone());
    shown.chain((more > 0).then(|| format!("and {more} more"))).collect::<Vec<_>>().join("; ")
}

fn trend_panel(Trend { suite, candidate, mode, points }: &Trend, folds_table: bool) -> Panel {
    let goal =
        if points.iter().any(|point| point.semantic.is_some()) { Metric::Semantic } else { Metric::Schema };
    let row = |point: &analysis::Point| {
        let latency = point.latency_ms.as_ref().and_then(|times| percentile(times, "p50"));
        vec![
            Cell { flag: flag(point.constrains), ..point.run.as_str().into() }
                .noted(if point.status == Status::Complete { "" } else { "partial" }),
            Cell::rate(rate_of(point, goal).as_ref()).toned(Tone::Good),
            Cell::rate(point.silent_wrong.as_ref()).toned(Tone::Bad),
            latency.map_or_else(Cell::not_measured, Cell::from),
            Cell::default().noted(changes(point)),
        ]
    };
    let head = ["Run", metric_label(goal), "Silent wrong", "Median latency", "Changed since the run before"];
    let tables = newest_first(&head, points.iter().map(row).collect(), "figures runs");
    let has_trend = points.len() > 1;
    let tables = if folds_table && has_trend {
        vec![Block::Folded(format!("The figures of {}", count(points.len(), "run")), tables)]
    } else {
        tables
    };
    let last_change = points.iter().rfind(|point| !point.changed.is_empty());
    let last_change =
        last_change.map(|point| Block::Text(format!("Last change, in {}: {}.", point.run, changes(point))));
    let blocks = has_trend
        .then(|| Block::Plots(vec![chart(points, goal)]))
        .into_iter()
        .chain(last_change)
        .chain(tables)
        .collect();
    Panel { title: format!("{candidate}, {mode} mode"), note: suite.clone(), blocks, ..Panel::default() }
}

fn chart(points: &[analysis::Point], goal: Metric) -> Plot {
    let (up, step) = (Scale::in_steps(0.25, 1.0), 100.0 / points.len() as f64);
    let x = |index: usize| (index as f64 + 0.5) * step;
    let tick = |(index, point): (usize, &analysis::Point)| Tick {
        at: x(index),
        label: point.created.format("%-d %b").to_string(),
    };
    let changed = points.iter().enumerate().filter(|(_, point)| !point.changed.is_empty());
    let changes =
        Trace::new("change", changed.map(|(index, _)| [0.0, 100.0].map(|y| (x(index) - step / 2.0, y))));
    let mut plot = Plot {
        shape: "low",
        title: points
            .last()
            .map(|point| {
                let now = Cell::rate(rate_of(point, goal).as_ref());
                Cell { text: format!("Now {}", now.text), flag: flag(point.constrains), graphic: None, ..now }
            })
            .unwrap_or_default(),
        x_ticks: points.iter().enumerate().step_by(points.len().div_ceil(5).max(1)).map(tick).collect(),
        y_ticks: up.y_ticks(|tick| format!("{}%", percent(tick))),
        ..Plot::default()
    };
    for (metric, line, dot) in
        [(goal, "level filled", "filled"), (Metric::SilentWrong, "level alarm", "alarm hollow")]
    {
        let rates: Vec<(usize, Rate)> = points
            .iter()
            .enumerate()
            .filter_map(|(index, point)| Some((index, rate_of(point, metric)?)))
            .collect();
        let unchanged = rates.chunk_by(|_, (next, _)| points[*next].changed.is_empty());
        plot.traces.push(Trace::new(
            "whisker",
            rates.iter().map(|&(index, rate)| [rate.low, rate.high].map(|end| (x(index), up.y(end)))),
        ));
        plot.traces.push(Trace::new(
            line,
            unchanged.map(|rates| rates.iter().map(|&(index, rate)| (x(index), up.y(rate.rate)))),
        ));
        plot.points.extend(rates.iter().filter(|_| points.len() <= MOST_DOTS).map(|&(index, rate)| Point {
            x: x(index),
            y: up.y(rate.rate),
            style: dot,
            description: format!("{}: {}", points[index].run, Cell::rate(Some(&rate)).in_words()),
            ..Point::default()
        }));
        plot.legend.extend((!rates.is_empty()).then(|| (dot, metric_label(metric).to_lowercase())));
    }
    plot.legend.extend((!changes.path.is_empty()).then(|| ("change", "a change".to_owned())));
    plot.traces.push(changes);
    plot
}
