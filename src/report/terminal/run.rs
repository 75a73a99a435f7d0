//! A run's summary: a table for each mode, with the candidates side by side.

use std::collections::BTreeSet;

use anstyle::Style;
use indexmap::IndexSet;

use super::{HEADING, Page, QUIET, WARNING, show_command, stack, verdicts};
use crate::analysis::{GpuSummary, Group, Summary, TradeOff, ViewSummary};
use crate::probe::Constrains;
use crate::report::figures::{
    duration, error_label, metric_label, mode_meaning, percent, percentile, rate, trade_off,
};
use crate::stats::{Percentiles, Rate};
use crate::suite::{Metric, Split, View};
use crate::words::{count, some_of};

/// Families, fields and errors beyond these are left to the other formats.
const MOST_ROWS: usize = 12;
const MOST_ERRORS: usize = 3;

pub fn run(page: &mut Page, summary: &Summary) {
    let (suite, protocol) = (&summary.suite, &summary.protocol);
    page.heading(&format!("Run {} of {} ({})", summary.run, suite.name, summary.status));
    let cases = count(suite.cases, "case");
    match &summary.manifest {
        Some(manifest) => {
            let (repeats, attempts) =
                (count(protocol.repeats, "repeat"), count(protocol.attempts, "attempt"));
            page.paragraph(&format!("{cases}, {repeats}, up to {attempts} each, seed {}", protocol.seed));
            stack(page, manifest);
        }
        None => page.paragraph(&format!("{cases}, with answers that were made elsewhere")),
    }
    if !summary.doubts.is_empty() {
        page.heading("Before you trust these numbers");
        summary.doubts.iter().for_each(|doubt| page.styled(WARNING, "- ", &doubt.message));
    }
    for groups in summary.groups.chunk_by(|a, b| (a.cold, a.split, a.mode) == (b.cold, b.split, b.mode)) {
        section(page, summary, groups);
    }
    if !summary.failed_by_all.is_empty() {
        page.gap();
        let failed = &summary.failed_by_all;
        page.paragraph(&format!(
            "No candidate passed {}; check their keys and inputs: {}.",
            count(failed.len(), "case"),
            some_of(failed)
        ));
    }
    if !summary.groups.is_empty() {
        legend(page, summary);
    }
    verdicts::assessment(page, &summary.assessment);
}

fn section(page: &mut Page, summary: &Summary, groups: &[Group]) {
    let Group { mode, split, cold, .. } = groups[0];
    let which = if split == Split::Eval { String::new() } else { format!(", {split} cases") };
    page.heading(&format!(
        "{} MODE{which}{}: {}",
        mode.as_str().to_uppercase(),
        if cold { ", cold starts" } else { "" },
        mode_meaning(mode)
    ));
    let mut table = Table { groups, rows: Vec::new() };
    table.row(HEADING, "First reply, as it came", |group| {
        let mark = (group.constrains == Some(Constrains::No)).then(|| "NOT CONSTRAINED".to_owned());
        std::iter::once(group.candidate.clone()).chain(mark).collect()
    });
    quality(&mut table, summary);
    if summary.manifest.is_some() {
        speed(&mut table);
        gpu(&mut table);
    }
    recovery(&mut table, summary);
    if !cold {
        breakdown(&mut table, summary);
    }
    page.table(&table.rows);

    let here = |trade_off: &&TradeOff| !cold && (trade_off.mode, trade_off.split) == (mode, split);
    summary.trade_offs.iter().filter(here).take(MOST_ERRORS).for_each(|found| page.bullet(&trade_off(found)));
    for group in groups {
        let missed = group.views[summary.suite.view]
            .review_detail
            .as_ref()
            .map_or(&[][..], |review| &review.missed_cases);
        for (cases, what) in
            [(&group.unstable_cases[..], "passes only in some repeats"), (missed, "did not flag for review")]
        {
            if !cases.is_empty() {
                page.bullet(&format!("{} {what}: {}.", group.candidate, some_of(cases)));
            }
        }
    }
}

struct Table<'a> {
    groups: &'a [Group],
    rows: Vec<(Style, Vec<Vec<String>>)>,
}

impl Table<'_> {
    fn row(&mut self, style: Style, label: &str, cell: impl Fn(&Group) -> Vec<String>) {
        self.rows.push((
            style,
            std::iter::once(vec![label.to_owned()]).chain(self.groups.iter().map(cell)).collect(),
        ));
    }

    fn title(&mut self, text: &str) {
        self.row(HEADING, text, |_| Vec::new());
    }

    fn rate(&mut self, style: Style, label: &str, pick: impl Fn(&Group) -> Option<Rate>) {
        self.row(style, label, |group| vec![rate(pick(group).as_ref())]);
    }

    fn metric(&mut self, view: View, metric: Metric) {
        let style = if metric == Metric::SilentWrong { WARNING } else { Style::new() };
        self.rate(style, &format!("  {}", metric_label(metric)), |group| {
            group.views[view].rate(metric).copied()
        });
    }

    fn has(&self, metric: Metric) -> bool {
        self.groups.iter().any(|group| group.views.first.rate(metric).is_some())
    }

    /// What "passes" means for these cases.
    fn goal(&self) -> Metric {
        if self.has(Metric::Semantic) { Metric::Semantic } else { Metric::Schema }
    }
}

fn quality(table: &mut Table, summary: &Summary) {
    for &metric in Metric::ALL {
        let is_worth_a_row = match metric {
            Metric::Rules => summary.suite.has_rules,
            Metric::Critical => table.has(metric) && summary.suite.critical_fields != ["$"],
            Metric::Review => table.has(metric),
            _ => true,
        };
        if is_worth_a_row {
            table.metric(View::First, metric);
        }
    }
    if table.has(Metric::Review) && table.has(Metric::Semantic) {
        table.rate(Style::new(), "  Unflagged, of needed", |group| {
            group.views.first.review_detail.as_ref()?.missed_of_needed
        });
        table.rate(Style::new(), "  Right, of unflagged", |group| {
            group.views.first.review_detail.as_ref()?.right_of_unflagged
        });
    }
    table.row(Style::new(), "  Outcomes", |group| outcomes(&group.views.first));
    if table.groups.iter().any(|group| !group.got_through.is_empty()) {
        table.row(WARNING, "  Got through", |group| {
            group.got_through.iter().map(|(keyword, requests)| format!("{requests} `{keyword}`")).collect()
        });
    }
}

fn outcomes(view: &ViewSummary) -> Vec<String> {
    view.outcomes.iter().map(|(outcome, requests)| format!("{requests} {outcome}")).collect()
}

fn speed(table: &mut Table) {
    let median = |times: Option<&Percentiles>| {
        let n = times.map_or(0, |times| times.n);
        vec![format!(
            "{} (n={n})",
            times.and_then(|times| percentile(times, "p50")).unwrap_or_else(|| "too few".to_owned())
        )]
    };
    table.row(Style::new(), "  Latency, median", |group| {
        let first = &group.views.first;
        // A quick failure would otherwise read as speed.
        let failed = first.outcomes.iter().filter(|(outcome, _)| !outcome.is_judged()).map(|(_, n)| n).sum();
        let mut cell = median(first.latency_ms.as_ref());
        cell.extend((failed > 0).then(|| format!("with {}", count::<usize>(failed, "failure"))));
        cell
    });
    for name in ["p90", "p95", "p99"] {
        let shown = |group: &Group| percentile(group.views.first.latency_ms.as_ref()?, name);
        if table.groups.iter().any(|group| shown(group).is_some()) {
            table.row(Style::new(), &format!("  Latency, {name}"), |group| {
                vec![shown(group).unwrap_or_else(|| "too few".to_owned())]
            });
        }
    }
    table.row(Style::new(), "  First token, median", |group| median(group.speed.first_token_ms.as_ref()));
    if table.groups.iter().any(|group| group.speed.thought > 0) {
        table.row(Style::new(), "  Answer starts, median", |group| {
            median(group.speed.first_answer_token_ms.as_ref())
        });
    }
}

fn gpu(table: &mut Table) {
    if table.groups.iter().all(|group| group.gpu.is_none()) {
        return;
    }
    let mut row = |label, cell: fn(&GpuSummary) -> Option<String>| {
        table.row(Style::new(), label, |group| {
            vec![group.gpu.as_ref().and_then(cell).unwrap_or_else(|| "not measured".to_owned())]
        });
    };
    row("  GPU memory, peak", |gpu| Some(format!("{} MiB", gpu.peak_memory_mib?)));
    row("  Energy per correct", |gpu| {
        let energy = gpu.energy.as_ref()?;
        let each =
            energy.joules_per_correct.map_or("none correct".to_owned(), |joules| format!("{joules:.1} J"));
        Some(format!("{each} (n={})", energy.requests))
    });
}

/// What repair and retries gained, and what they cost.
fn recovery(table: &mut Table, summary: &Summary) {
    let mut steps = vec![("After repair", View::First, View::Repaired)];
    if summary.protocol.attempts > 1 {
        steps.push(("After retries", View::Repaired, View::Final));
    }
    for (title, before, after) in steps {
        let counts = |group: &Group, view: View| {
            Metric::ALL
                .iter()
                .map(|&metric| group.views[view].rate(metric).map(|rate| rate.count))
                .collect::<Vec<_>>()
        };
        let retried = after == View::Final && table.groups.iter().any(|group| group.retries.requests > 0);
        if !retried && table.groups.iter().all(|group| counts(group, before) == counts(group, after)) {
            table.row(Style::new(), title, |_| {
                vec![if after == View::Final { "none needed" } else { "no change" }.to_owned()]
            });
            continue;
        }
        table.title(title);
        table.metric(after, Metric::Schema);
        if table.has(Metric::Semantic) {
            table.metric(after, Metric::Semantic);
            table.metric(after, Metric::SilentWrong);
        }
        if retried {
            table.row(Style::new(), "  Cost", retry_cost);
        }
    }
}

fn retry_cost(group: &Group) -> Vec<String> {
    let cost = &group.retries;
    if cost.requests == 0 {
        return vec!["none".to_owned()];
    }
    vec![
        format!("{} retried", count(cost.requests, "request")),
        format!(
            "+{} (+{}%)",
            duration(cost.time_ms),
            percent(cost.time_ms / cost.first_time_ms.max(f64::MIN_POSITIVE))
        ),
        format!("+{} output tokens", cost.output_tokens),
    ]
}

fn breakdown(table: &mut Table, summary: &Summary) {
    let (view, goal, groups) = (summary.suite.view, table.goal(), table.groups);
    let in_view = |title: &str| {
        if view == View::First { format!("{title}, first reply") } else { format!("{title}, {view} view") }
    };
    let families: BTreeSet<&String> = groups.iter().flat_map(|group| group.families.keys()).collect();
    let family_rate = |group: &Group, name: &str| group.families.get(name)?.views[view].rate(goal).copied();
    weakest(table, &in_view("By family"), families, |name| name.to_owned(), family_rate);
    let fields: IndexSet<&String> = groups.iter().flat_map(|group| group.fields.keys()).collect();
    let marked = |path: &str| {
        format!(
            "{path}{}",
            if summary.suite.critical_fields.iter().any(|critical| critical == path) { " *" } else { "" }
        )
    };
    weakest(table, &in_view("By field"), fields, marked, |group, path| group.fields.get(path)?[view]);
    if groups.iter().any(|group| !group.errors.is_empty()) {
        let errors = |group: &Group| {
            group
                .errors
                .iter()
                .take(MOST_ERRORS)
                .map(|error| format!("{} {}", error.requests, error_label(error)))
                .collect()
        };
        table.row(Style::new(), "Most frequent errors", errors);
    }
}

/// A row for each name or, where there are many, for those with the lowest rates.
fn weakest<'n>(
    table: &mut Table,
    title: &str,
    names: impl IntoIterator<Item = &'n String>,
    label: impl Fn(&str) -> String,
    rate_of: impl Fn(&Group, &str) -> Option<Rate>,
) {
    let mut names: Vec<&String> = names.into_iter().collect();
    if names.len() < 2 {
        return;
    }
    table.title(title);
    if names.len() > MOST_ROWS {
        let lowest = |name: &str| {
            table
                .groups
                .iter()
                .filter_map(|group| rate_of(group, name))
                .map(|rate| rate.rate)
                .fold(1.0, f64::min)
        };
        names.sort_by(|a, b| lowest(a).total_cmp(&lowest(b)));
        table.row(QUIET, &format!("  lowest {MOST_ROWS} of {}", names.len()), |_| Vec::new());
    }
    for name in names.into_iter().take(MOST_ROWS) {
        table.rate(Style::new(), &format!("  {}", label(name)), |group| rate_of(group, name));
    }
}

fn legend(page: &mut Page, summary: &Summary) {
    page.gap();
    let mut text = "Rates count all requests, failures included, with a 95% interval in brackets. Silent wrong answers \
                    pass every check and are wrong, so they would reach production. Repair only strips a code fence or prose."
        .to_owned();
    if summary.groups.iter().any(|group| group.fields.len() > 1) && !summary.suite.critical_fields.is_empty()
    {
        text.push_str(" A * marks a critical field.");
    }
    page.styled(QUIET, "", &text);
    let example =
        summary.groups.iter().flat_map(|group| &group.errors).map(|error| error.example.as_str()).next();
    page.styled(QUIET, "", &format!("To see one case: {}", show_command(&summary.run, example)));
}
