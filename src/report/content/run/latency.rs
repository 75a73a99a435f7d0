//! How latency is distributed, and how it moved during the run.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::RunReport;
use crate::analysis::{Group, Moment};
use crate::report::document::{Block, Cell, Graphic, Panel, Plot, Scale, Section, Table, Tone, Trace};
use crate::report::figures::{grouped, percentile, round_duration};
use crate::stats::Percentiles;
use crate::suite::Mode;

const BINS: usize = 48;
const MOST_DOTS: usize = 400;

pub(super) fn section(run: &RunReport) -> Section {
    let moments = run.judged.timeline();
    let latencies = || moments.iter().map(|moment| moment.latency_ms);
    let scale = Scale::logarithmic(latencies().fold(f64::MAX, f64::min), latencies().fold(0.0, f64::max));
    let mut panels = run.panels(|groups| vec![Block::Table(distributions(run, groups, &moments, &scale))]);
    let warm: Vec<Moment> = moments.iter().copied().filter(|moment| !moment.request.cold).collect();
    if !warm.is_empty() {
        panels.push(Panel {
            title: "Over the time of the run".to_owned(),
            note:
                "a line is the median of one visit, and lines that climb suggest throttling or interference"
                    .to_owned(),
            blocks: vec![Block::Plots(timelines(run, &warm, &scale))],
            ..Panel::default()
        });
    }
    Section {
        name: "Latency",
        title: "Latency",
        lead: "Of first attempts, on the client's clock and a logarithmic scale. A timeout counts as its limit. A \
               percentile that the sample cannot support is withheld."
            .to_owned(),
        panels,
        ..Section::default()
    }
}

fn distributions(run: &RunReport, groups: &[Group], moments: &[Moment], scale: &Scale) -> Table {
    let figure = |times: Option<&Percentiles>, name| match times {
        Some(times) => {
            percentile(times, name).map_or_else(|| Cell::from("too few").toned(Tone::Quiet), Cell::from)
        }
        None => Cell::not_measured(),
    };
    let row = |group: &Group| {
        let times = group.views.first.latency_ms.as_ref()?;
        let (plan, cases) = (&run.judged.run.plan, &run.judged.suite.cases);
        let is_its = |Moment { request, .. }: &&Moment| {
            (request.mode, request.cold, cases[request.case].split) == (group.mode, group.cold, group.split)
                && plan.candidates[request.candidate] == group.candidate
        };
        let path = outline(moments.iter().filter(is_its).map(|moment| scale.x(moment.latency_ms)));
        let histogram = Graphic::Histogram { path, median: times.p50.map(|median| scale.x(median)) };
        let mut cells = vec![run.name(group), Cell::default().drawn(histogram)];
        cells.extend(["p50", "p90", "p95", "p99"].map(|name| figure(Some(times), name)));
        cells.push(figure(group.speed.first_token_ms.as_ref(), "p50"));
        cells.push(Cell::from(grouped(times.n)).linked(run.link(group).with("order", "slowest")));
        Some(cells)
    };
    let axis = Cell::default().drawn(Graphic::Axis { ticks: scale.x_ticks(round_duration) });
    let head = ["Candidate".into(), axis].into_iter();
    let head = head.chain(["Median", "p90", "p95", "p99", "First token", "Requests"].map(Cell::from));
    Table::new("spread", head, groups.iter().filter_map(row))
}

/// The bars of a histogram of positions from 0 to 100, as one path.
fn outline(positions: impl Iterator<Item = f64>) -> String {
    let (mut bins, width) = ([0_usize; BINS], 100.0 / BINS as f64);
    positions.for_each(|position| bins[((position / width) as usize).min(BINS - 1)] += 1);
    let (tallest, mut path) = (bins.iter().copied().max().unwrap_or(1) as f64, String::new());
    for (bin, &requests) in bins.iter().enumerate().filter(|(_, requests)| **requests > 0) {
        // A single slow request must still show.
        let height = (requests as f64 / tallest * 100.0).max(6.0);
        _ = write!(path, "M{:.2} 100v-{height:.0}h{:.2}V100z", bin as f64 * width, width * 0.84);
    }
    path
}

fn timelines(run: &RunReport, moments: &[Moment], up: &Scale) -> Vec<Plot> {
    const STEPS_IN_SECONDS: [u32; 14] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200];
    let end = moments.iter().map(|moment| moment.at_ms).fold(0.0, f64::max);
    let step = STEPS_IN_SECONDS
        .map(|seconds| f64::from(seconds) * 1000.0)
        .into_iter()
        .find(|step| step * 7.0 >= end);
    let across = Scale::in_steps(step.unwrap_or((end / 7.0 / 3.6e6).ceil() * 3.6e6), end);
    let mut series: BTreeMap<usize, BTreeMap<Mode, Vec<Moment>>> = BTreeMap::new();
    for moment in moments {
        series
            .entry(moment.request.candidate)
            .or_default()
            .entry(moment.request.mode)
            .or_default()
            .push(*moment);
    }
    let plot = |(candidate, modes): (usize, BTreeMap<Mode, Vec<Moment>>)| {
        let mut plot = Plot {
            title: run.judged.run.plan.candidates[candidate].as_str().into(),
            shape: "strip",
            x_ticks: across
                .x_ticks(|tick| if tick == 0.0 { "start".to_owned() } else { round_duration(tick) }),
            y_ticks: up.y_ticks(round_duration),
            ..Plot::default()
        };
        for (mode, moments) in modes {
            let (dots, line) = match mode {
                Mode::Free => ("dots round", "level round"),
                Mode::Constrained => ("dots square", "level square"),
            };
            let level = |some: &[Moment]| up.y(median(some));
            let visits = moments.chunk_by(|a, b| a.request.visit == b.request.visit);
            // In a long run, a dot stands for the median of its neighbours.
            let neighbours = visits.clone().flat_map(|visit| visit.chunks(moments.len().div_ceil(MOST_DOTS)));
            plot.traces.push(Trace::new(
                dots,
                neighbours.map(|some| [(across.x(some[some.len() / 2].at_ms), level(some))]),
            ));
            let ends = |visit: &[Moment]| {
                [visit[0], visit[visit.len() - 1]].map(|end| (across.x(end.at_ms), level(visit)))
            };
            plot.traces.push(Trace::new(line, visits.map(ends)));
            plot.legend.push((dots, mode.to_string()));
        }
        plot
    };
    series.into_iter().map(plot).collect()
}

fn median(moments: &[Moment]) -> f64 {
    let mut latencies: Vec<f64> = moments.iter().map(|moment| moment.latency_ms).collect();
    *latencies.select_nth_unstable_by((moments.len() - 1) / 2, f64::total_cmp).1
}
