//! How latency is distributed.

use std::fmt::Write;

use super::{RunReport, timeline};
use crate::analysis::{Group, Moment};
use crate::report::document::{Block, Cell, Graphic, Scale, Section, Table, Tone};
use crate::report::figures::{grouped, percentile, round_duration};
use crate::stats::Percentiles;

const BINS: usize = 48;

pub(super) fn section(run: &RunReport) -> Section {
    let moments = run.judged.timeline();
    let latencies = || moments.iter().map(|moment| moment.latency_ms);
    let scale = Scale::logarithmic(latencies().fold(f64::MAX, f64::min), latencies().fold(0.0, f64::max));
    let mut panels = run.panels(|groups| vec![Block::Table(distributions(run, groups, &moments, &scale))]);
    panels.extend(timeline::panel(run, &moments));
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
