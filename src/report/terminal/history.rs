//! The history: for each candidate and mode, a line for each run, broken where something changed.

use std::collections::{HashMap, HashSet};

use anstyle::Style;

use super::comparison::style_of;
use super::{HEADING, Page, QUIET, WARNING};
use crate::analysis::{History, HistoryRun, Point, Status, Trend};
use crate::report::figures::{interval, percent, percentile};
use crate::stats::Rate;
use crate::words::{count, some_of};

/// Earlier runs are left to the other formats.
const MOST_RUNS: usize = 30;
const MOST_CHANGES: usize = 4;

pub fn history(page: &mut Page, history: &History) {
    history.unreadable.iter().for_each(|why| page.styled(WARNING, "- ", why));
    let runs: HashMap<&str, &HistoryRun> = history.runs.iter().map(|run| (run.run.as_str(), run)).collect();
    history.trends.iter().for_each(|one| trend(page, one, &runs));
    page.gap();
    let shown: HashSet<&str> =
        history.trends.iter().flat_map(|trend| &trend.points).map(|point| &*point.run).collect();
    let others: Vec<&str> =
        history.runs.iter().rev().map(|run| &*run.run).filter(|run| !shown.contains(run)).collect();
    if !others.is_empty() {
        page.paragraph(&format!("In no trend, having no answer outside `dev`: {}.", some_of(&others)));
    }
    if history.trends.is_empty() {
        page.paragraph("There is no run with `eval` or `regression` cases yet.");
    } else {
        let legend = "Rates are over all requests, with a 95% interval. The verdict is that of the whole run. \
                      Figures on either side of a change do not measure the same thing: `compare` two runs to test one.";
        page.styled(QUIET, "", legend);
    }
}

fn trend(
    page: &mut Page,
    Trend { suite, candidate, mode, points }: &Trend,
    runs: &HashMap<&str, &HistoryRun>,
) {
    page.heading(&format!("{suite}: {candidate}, {mode} mode"));
    let (earlier, shown) = points.split_at(points.len().saturating_sub(MOST_RUNS));
    if !earlier.is_empty() {
        page.styled(
            QUIET,
            "",
            &format!("After {}, which --format json has:", count(earlier.len(), "earlier run")),
        );
    }
    let has_keys = shown.iter().any(|point| point.semantic.is_some());
    let columns = |page: &mut Page, style, [run, lead, silent, median, verdict]: [&str; 5]| {
        page.styled(style, "", &format!("{run:19}  {lead:14}  {silent:14}  {median:9}  {verdict}"));
    };
    columns(
        page,
        HEADING,
        ["Run", if has_keys { "Right" } else { "Fits schema" }, "Silent wrong", "Median", "Verdict"],
    );
    for point in shown {
        let (run, Point { changed, .. }) = (runs[point.run.as_str()], point);
        changed.iter().take(MOST_CHANGES).for_each(|change| page.styled(QUIET, "  * ", &change.text));
        if changed.len() > MOST_CHANGES {
            page.styled(
                QUIET,
                "  * ",
                &format!("and {}", count(changed.len() - MOST_CHANGES, "more change")),
            );
        }
        let median = point
            .latency_ms
            .as_ref()
            .and_then(|all| percentile(all, "p50"))
            .unwrap_or_else(|| "-".to_owned());
        let verdict = match run.status {
            Status::Incomplete => run.status.as_str(),
            _ => run.verdict.map_or("-", |verdict| verdict.as_str()),
        };
        let partial = if run.status == Status::StoppedEarly { ", partial" } else { "" };
        let lead = short(if has_keys { point.semantic } else { point.schema });
        let cells = [&*point.run, &lead, &short(point.silent_wrong), &median, &format!("{verdict}{partial}")];
        columns(page, run.verdict.map_or(Style::new(), style_of), cells);
        for (names, what) in [(&run.approved, "approved as"), (&run.formerly_approved, "once approved as")] {
            if !names.is_empty() {
                page.styled(Style::new(), "  ^ ", &format!("{what} {}", names.join(", ")));
            }
        }
    }
}

fn short(rate: Option<Rate>) -> String {
    rate.map_or_else(
        || "-".to_owned(),
        |rate| {
            let (low, high) = interval(&rate);
            format!("{}% ({low}-{high})", percent(rate.rate))
        },
    )
}
