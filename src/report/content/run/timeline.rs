//! Latency along the run's clock, in which throttling and interference show.

use std::collections::BTreeMap;

use super::RunReport;
use crate::analysis::Moment;
use crate::report::document::{Block, Panel, Plot, Scale, Trace};
use crate::report::figures::round_duration;
use crate::suite::Mode;

const MOST_DOTS: usize = 1200;
/// A line joins the medians of stretches of a visit, each of at least this many requests.
const LEAST_STRETCH: usize = 25;
const MOST_STRETCHES: usize = 20;
const STEPS_IN_SECONDS: [u32; 14] = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200];
const MOST_STEPS: f64 = 7.0;
const HOUR_MS: f64 = 3_600_000.0;

/// One candidate's requests in one mode.
struct Series<'a> {
    candidate: usize,
    mode: Mode,
    moments: Vec<Moment<'a>>,
}

pub(super) fn panel(run: &RunReport, moments: &[Moment]) -> Option<Panel> {
    let mut series: BTreeMap<_, Vec<Moment>> = BTreeMap::new();
    for moment in moments.iter().filter(|moment| !moment.request.cold) {
        series.entry((moment.request.candidate, moment.request.mode)).or_default().push(*moment);
    }
    let end = series.values().flatten().map(|moment| moment.at_ms).reduce(f64::max)?;
    let step = STEPS_IN_SECONDS
        .into_iter()
        .map(|seconds| f64::from(seconds) * 1000.0)
        .find(|step| step * MOST_STEPS >= end);
    let across = Scale::in_steps(step.unwrap_or((end / MOST_STEPS / HOUR_MS).ceil() * HOUR_MS), end);
    let series: Vec<Series> =
        series.into_iter().map(|((candidate, mode), moments)| Series { candidate, mode, moments }).collect();

    let each = series.chunk_by(|a, b| a.candidate == b.candidate).map(|own| {
        let name = run.judged.run.plan.candidates[own[0].candidate].as_str();
        Plot { title: name.into(), ..plot(own, &across, |_| 1.0, round_duration) }
    });
    let each: Vec<Plot> = each.collect();
    let blocks = if each.len() == 1 {
        vec![Block::Plots(each)]
    } else {
        // Against their own medians, candidates of any speed make one line, and a slow hour stands out from it.
        let together = plot(&series, &across, |own| quantile(&own.moments, 0.5), |times| format!("{times}×"));
        let together = Plot {
            title: "All candidates, each against its own median".into(),
            shape: "strip low",
            ..together
        };
        vec![
            Block::Plots(vec![together]),
            Block::Folded("Each candidate apart".to_owned(), vec![Block::Plots(each)]),
        ]
    };
    Some(Panel {
        title: "Over the time of the run".to_owned(),
        note: "the lines follow the median, and a climb suggests throttling or interference".to_owned(),
        blocks,
        ..Panel::default()
    })
}

/// Latency is in multiples of each series' `unit`. The rare extremes sit on the edges, so as not to flatten the rest.
fn plot(series: &[Series], across: &Scale, unit: fn(&Series) -> f64, label: fn(f64) -> String) -> Plot {
    let ends = |share| series.iter().map(move |own| quantile(&own.moments, share) / unit(own));
    let up = Scale::logarithmic(ends(0.02).fold(f64::MAX, f64::min), ends(0.98).fold(0.0, f64::max));
    let mut plot = Plot {
        shape: "strip",
        x_ticks: across.x_ticks(|tick| if tick == 0.0 { "start".to_owned() } else { round_duration(tick) }),
        y_ticks: up.y_ticks(label),
        ..Plot::default()
    };
    // In a long run, a dot stands for the median of its neighbours.
    let neighbours = series.iter().map(|own| own.moments.len()).sum::<usize>().div_ceil(MOST_DOTS);
    for own in series {
        let (dots, line) = match own.mode {
            Mode::Free => ("dots round", "level round"),
            Mode::Constrained => ("dots square", "level square"),
        };
        let unit = unit(own);
        let level = |some: &[Moment]| up.y(quantile(some, 0.5) / unit);
        let middle = |some: &[Moment]| (across.x(some[some.len() / 2].at_ms), level(some));
        let course = |visit: &[Moment]| {
            let stretches = (visit.len() / LEAST_STRETCH).clamp(1, MOST_STRETCHES);
            let stretch =
                |index: usize| &visit[visit.len() * index / stretches..visit.len() * (index + 1) / stretches];
            let start = (across.x(visit[0].at_ms), level(stretch(0)));
            let end = (across.x(visit[visit.len() - 1].at_ms), level(stretch(stretches - 1)));
            [start]
                .into_iter()
                .chain((0..stretches).map(stretch).map(middle))
                .chain([end])
                .collect::<Vec<_>>()
        };
        let visits = own.moments.chunk_by(|a, b| a.request.visit == b.request.visit);
        plot.traces.push(Trace::new(
            dots,
            visits.clone().flat_map(|visit| visit.chunks(neighbours)).map(|some| [middle(some)]),
        ));
        plot.traces.push(Trace::new(line, visits.map(course)));
        if plot.legend.iter().all(|(style, _)| *style != dots) {
            plot.legend.push((dots, own.mode.to_string()));
        }
    }
    plot
}

/// Never zero, so that it can be a unit.
fn quantile(moments: &[Moment], share: f64) -> f64 {
    let mut latencies: Vec<f64> = moments.iter().map(|moment| moment.latency_ms).collect();
    let rank = ((moments.len() - 1) as f64 * share).round() as usize;
    latencies.select_nth_unstable_by(rank, f64::total_cmp).1.max(0.001)
}
