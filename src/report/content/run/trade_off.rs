//! Accuracy against latency and memory.

use super::{RunReport, goal};
use crate::analysis::{Energy, Group};
use crate::report::document::{Block, Cell, InComment, Plot, Point, Scale, Section, Table, Tone, Trace};
use crate::report::figures::{duration, metric_label, percent, percentile, round_duration};
use crate::stats::Rate;
use crate::words::{bytes, listed};

const UNBEATEN: &str = "A candidate is unbeaten when no other is as accurate and as cheap, and better in one of the \
    two. That goes by the estimates, and the vertical lines are their 95% intervals.";

const NOT_COMPARABLE: &str =
    "The servers cache prompts in different ways, so these latencies are not comparable.";

/// What a candidate pays for its accuracy.
struct Cost {
    name: &'static str,
    axis: &'static str,
    values: Vec<Option<f64>>,
    label: fn(f64) -> String,
    scale: fn(f64) -> Scale,
    tick: fn(f64) -> String,
}

pub(super) fn section(run: &RunReport) -> Section {
    Section {
        name: "Trade-off",
        title: "Accuracy against latency and memory",
        lead: if run.judged.run.plan.candidates.len() > 1 { UNBEATEN } else { "" }.to_owned(),
        abreast: run.judged.run.plan.candidates.len() == 1,
        panels: run.panels(|groups| blocks(run, groups)),
        in_comment: InComment::Folded,
        ..Section::default()
    }
}

fn blocks(run: &RunReport, groups: &[Group]) -> Vec<Block> {
    let median = |group: &Group| group.views[run.view].latency_ms.as_ref()?.p50;
    let memory = |group: &Group| group.memory_bytes.map(|bytes| bytes as f64);
    let costs = [
        Cost {
            name: "latency",
            axis: "Median latency",
            values: groups.iter().map(median).collect(),
            label: duration,
            scale: Scale::from_zero,
            tick: round_duration,
        },
        Cost {
            name: "memory",
            axis: "Memory",
            values: groups.iter().map(memory).collect(),
            label: bytes,
            scale: |most| Scale::in_steps((most / 5.0).log2().ceil().exp2(), most),
            tick: bytes,
        },
    ];
    let measured = || costs.iter().filter(|cost| cost.values.iter().any(Option::is_some));
    let caches: Vec<_> =
        groups.iter().map(|group| run.judged.run.plan.server_of(&group.candidate)?.prompt_cache()).collect();
    let is_comparable = caches.windows(2).all(|pair| pair[0] == pair[1]);
    let ranked = || measured().filter(|cost| is_comparable || cost.name != "latency");
    if measured().next().is_none() {
        return Vec::new();
    }
    let rates: Vec<Option<Rate>> =
        groups.iter().map(|group| group.views[run.view].rate(goal(groups)).copied()).collect();
    let row = |(index, group): (usize, &Group)| {
        let unbeaten = ranked().filter(|cost| cost.is_unbeaten(&rates, index)).map(|cost| cost.name);
        let unbeaten = Some(listed(unbeaten)).filter(|names| !names.is_empty() && groups.len() > 1);
        let latency = group.views[run.view].latency_ms.as_ref().and_then(|times| percentile(times, "p50"));
        vec![
            Cell { number: (groups.len() > 1).then_some(index + 1), ..run.name(group) },
            Cell::share(rates[index].as_ref()).linked(run.link(group).with("metric", goal(groups))),
            latency.map_or_else(Cell::not_measured, Cell::from),
            memory(group).map_or_else(Cell::not_measured, |memory| bytes(memory).into()),
            group
                .gpu
                .as_ref()
                .and_then(|gpu| gpu.peak_memory_mib)
                .map(|peak| bytes((peak << 20) as f64).into())
                .unwrap_or_default(),
            group.gpu.as_ref().and_then(|gpu| gpu.energy.as_ref()).map(energy).unwrap_or_default(),
            unbeaten.map(|names| Cell::status(Tone::Good, format!("on {names}"))).unwrap_or_default(),
        ]
    };
    let head = [
        "Candidate",
        metric_label(goal(groups)),
        "Median latency",
        "Memory",
        "GPU memory, peak",
        "Energy per right answer",
        "Unbeaten",
    ];
    let plots = (groups.len() > 1)
        .then(|| Block::Plots(ranked().map(|cost| cost.plot(run, groups, &rates)).collect()));
    plots
        .into_iter()
        .chain([Block::Table(
            Table::new("list", head, groups.iter().enumerate().map(row)).without_empty_columns(),
        )])
        .chain((!is_comparable).then(|| Block::Text(NOT_COMPARABLE.to_owned())))
        .collect()
}

fn energy(energy: &Energy) -> Cell {
    let each =
        energy.joules_per_correct.map_or_else(|| "none right".to_owned(), |joules| format!("{joules:.1} J"));
    Cell::from(each).noted(format!("n={}", energy.requests))
}

impl Cost {
    fn is_unbeaten(&self, rates: &[Option<Rate>], index: usize) -> bool {
        let position = |index: usize| Some((rates[index]?.rate, self.values[index]?));
        position(index).is_some_and(|own| {
            !(0..rates.len())
                .filter_map(position)
                .any(|other| other != own && other.0 >= own.0 && other.1 <= own.1)
        })
    }

    fn plot(&self, run: &RunReport, groups: &[Group], rates: &[Option<Rate>]) -> Plot {
        let placed: Vec<(usize, Rate, f64)> =
            (0..groups.len()).filter_map(|index| Some((index, rates[index]?, self.values[index]?))).collect();
        let across = (self.scale)(placed.iter().map(|&(.., cost)| cost * 1.04).fold(0.0, f64::max));
        let (up, accuracy) = (Scale::in_steps(0.25, 1.0), metric_label(goal(groups)));
        let point = |&(index, rate, cost): &(usize, Rate, f64)| Point {
            x: across.x(cost),
            y: up.y(rate.rate),
            style: if self.is_unbeaten(rates, index) { "filled" } else { "hollow" },
            label: (index + 1).to_string(),
            description: format!(
                "{}: {}%, {}",
                groups[index].candidate,
                percent(rate.rate),
                (self.label)(cost)
            ),
            link: Some(run.link(&groups[index])),
            ..Point::default()
        };
        let mut points: Vec<Point> = placed.iter().map(point).collect();
        // Drawn last, the unbeaten are never covered.
        points.sort_by_key(|point| point.style == "filled");
        let intervals = placed
            .iter()
            .map(|&(_, rate, cost)| [rate.low, rate.high].map(|end| (across.x(cost), up.y(end))));
        let mut plot = Plot {
            title: format!("{accuracy}, against {}", self.name).into(),
            x_label: self.axis,
            x_ticks: across.x_ticks(|tick| if tick == 0.0 { "0".to_owned() } else { (self.tick)(tick) }),
            y_ticks: up.y_ticks(|tick| format!("{}%", percent(tick))),
            traces: vec![Trace::new("whisker", intervals)],
            points,
            legend: vec![("filled", "unbeaten".to_owned()), ("hollow", "beaten".to_owned())],
            ..Plot::default()
        };
        plot.place_labels();
        plot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rival_that_is_no_worse_in_either_way_beats_a_candidate() {
        let rate = |rate| Some(Rate { count: 0, of: 0, rate, low: 0.0, high: 1.0, cases: 0 });
        let rates = [0.9, 0.5, 0.5, 0.9, 1.0].map(rate);
        let values = vec![Some(9.0), Some(1.0), Some(2.0), Some(9.0), None];
        let cost = Cost { name: "", axis: "", values, label: bytes, scale: Scale::from_zero, tick: bytes };
        assert_eq!(
            [0, 1, 2, 3, 4].map(|index| cost.is_unbeaten(&rates, index)),
            [true, true, false, true, false]
        );
    }
}
