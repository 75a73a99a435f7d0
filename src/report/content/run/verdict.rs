//! The top of a run's report: the answer, and the reasons to doubt it.

use std::collections::BTreeSet;

use super::{RunReport, criteria, goal, has};
use crate::analysis::{Assessment, Group, Status};
use crate::report::content::{badge, comparison, mode_title};
use crate::report::document::{Cell, Check, Document, Headline, Tone};
use crate::report::figures::{grouped, metric_label, percent, percentile, rate};
use crate::report::text::shell_word;
use crate::stats::{Rate, Verdict};
use crate::suite::{Metric, Split};
use crate::words::{count, listed};

/// An interval that is wider than this is worth a caution.
const WIDE_INTERVAL: f64 = 0.3;

/// The groups that share the highest rate in one mode, among those that meet the criteria if any does.
struct Leaders<'a> {
    rivals: &'a [Group],
    groups: Vec<&'a Group>,
    rate: Rate,
}

pub(super) fn opening(run: &RunReport) -> Document {
    let leaders: Vec<Leaders> = run.chief_rivals().filter_map(|rivals| Leaders::of(run, rivals)).collect();
    let doubts = run.summary.doubts.iter().map(|doubt| doubt.message.clone());
    let Assessment { verdict, sentence: asked, comparison: compared, .. } = &run.summary.assessment;
    let badge = match compared.as_ref().map(|compared| compared.verdict) {
        Some(Verdict::Regression) => Some(comparison::status(Verdict::Regression)),
        _ if run.summary.status == Status::Incomplete => Some(Cell::status(Tone::Unsure, "Incomplete")),
        _ => verdict.map(|verdict| badge(verdict, verdict.as_str())),
    };
    let choice = criteria::choice(run.summary, run.chief_rivals())
        .filter(|_| compared.is_none() && run.judged.run.plan.candidates.len() > 1);
    let (verdict, mut remarks) = match (asked.clone(), choice) {
        (Some(asked), Some(choice)) => (choice, vec![asked]),
        (Some(asked), None) => {
            // The criteria have their own table, so a comparison that is the verdict may stand alone.
            let decisive = compared.iter().find(|compared| Some(compared.verdict.into()) == *verdict);
            let rest = decisive.and_then(|compared| {
                Some((&compared.sentence, asked.strip_prefix(&compared.sentence)?.trim()))
            });
            match rest {
                Some((first, rest)) if !rest.is_empty() => (first.clone(), vec![rest.to_owned()]),
                _ => (asked, Vec::new()),
            }
        }
        (None, _) if run.summary.status == Status::Incomplete => {
            let (done, all) = (grouped(run.judged.finished), grouped(run.judged.run.plan.requests));
            let so_far = (!leaders.is_empty()).then(|| format!("So far: {}", sentence(&leaders)));
            (format!("The run stopped after {done} of {all} requests."), so_far.into_iter().collect())
        }
        (None, _) => (sentence(&leaders), chance(run, &leaders).into_iter().collect()),
    };
    remarks.extend(other_splits(run));
    Document {
        badge,
        verdict,
        remarks,
        grounds: compared.iter().flat_map(comparison::grounds).chain(criteria::tables(run.summary)).collect(),
        headlines: leaders.iter().map(|leaders| leaders.headline(run)).collect(),
        doubts: doubts.chain(too_few_cases(&leaders)).collect(),
        checks: checks(run),
        ..Document::default()
    }
}

impl<'a> Leaders<'a> {
    fn of(run: &RunReport, rivals: &'a [Group]) -> Option<Self> {
        let rate_of = |group: &Group, metric| group.views[run.view].rate(metric).copied();
        let are_met = |group: &Group| criteria::are_met(run.summary, group);
        let any_qualifies = rivals.iter().any(are_met);
        let eligible = rivals.iter().filter(|group| !any_qualifies || are_met(group));
        let rates = eligible.filter_map(|group| Some((group, rate_of(group, goal(rivals))?)));
        let rate = rates.clone().map(|(_, rate)| rate).max_by(|a, b| a.rate.total_cmp(&b.rate))?;
        let mut groups: Vec<&Group> =
            rates.filter(|(_, own)| own.rate == rate.rate).map(|(group, _)| group).collect();
        let silent = |group| rate_of(group, Metric::SilentWrong).map_or(0.0, |rate| rate.rate);
        groups.sort_by(|a, b| silent(a).total_cmp(&silent(b)));
        Some(Self { rivals, groups, rate })
    }

    fn names(&self) -> String {
        match self.groups.len() {
            ..=2 => listed(self.groups.iter().map(|group| &group.candidate)),
            all if all == self.rivals.len() => format!("All {all} candidates"),
            some => format!("{some} candidates"),
        }
    }

    fn headline(&self, run: &RunReport) -> Headline {
        let group = self.groups[0];
        let second = if has(self.rivals, Metric::SilentWrong) { Metric::SilentWrong } else { Metric::Syntax };
        let mut figures: Vec<_> = [goal(self.rivals), second]
            .map(|metric| (metric_label(metric), run.rate(group, run.view, metric)))
            .into();
        if let Some(times) = &group.views[run.view].latency_ms
            && let Some(median) = percentile(times, "p50")
        {
            let tail = percentile(times, "p95").map(|tail| format!("p95 {tail}, ")).unwrap_or_default();
            figures.push(("Median latency", Cell::from(median).noted(format!("{tail}n={}", times.n))));
        }
        let rank = match (self.rivals.len(), self.groups.len()) {
            (1, _) => String::new(),
            _ if criteria::are_met(run.summary, group) => "first of those that meet the criteria".to_owned(),
            (all, 1) => format!("first of {all}"),
            (all, _) => format!("joint first of {all}"),
        };
        Headline { title: mode_title(group.mode), subject: run.name(group).noted(rank), figures }
    }
}

fn sentence(modes: &[Leaders]) -> String {
    let Some(first) = modes.first() else { return "No request has been answered yet.".to_owned() };
    let has_keys = goal(first.rivals) == Metric::Semantic;
    let did = |leaders: &Leaders| match (has_keys, leaders.groups.len()) {
        (true, 1) => "was right",
        (true, _) => "were right",
        (false, _) => "fitted the schema",
    };
    let share = |leaders: &Leaders| (percent(leaders.rate.rate), leaders.groups[0].mode);
    if modes.iter().all(|leaders| leaders.rate.count == 0) {
        return format!("No answer {}.", if has_keys { "was right" } else { "fitted the schema" });
    }
    if modes.iter().any(|leaders| leaders.names() != first.names()) {
        let each = modes.iter().map(|leaders| {
            let (share, mode) = share(leaders);
            format!("{} in {mode} mode ({share}%)", leaders.names().replace("All ", "all "))
        });
        let lead = if has_keys { "Right most often" } else { "Fitted the schema most often" };
        return format!("{lead}: {}.", each.collect::<Vec<_>>().join(", and "));
    }
    let each = modes.iter().enumerate().map(|(index, leaders)| {
        let (share, mode) = share(leaders);
        format!("{share}%{} in {mode} mode", if index == 0 { " of the time" } else { "" })
    });
    let most = if first.groups.len() < first.rivals.len() { " most often:" } else { "" };
    format!("{} {}{most} {}.", first.names(), did(first), listed(each))
}

/// A ranking by estimates must not read as a finding.
fn chance(run: &RunReport, modes: &[Leaders]) -> Option<String> {
    let is_close = |leaders: &&Leaders| {
        let rates =
            leaders.rivals.iter().filter_map(|group| group.views[run.view].rate(goal(leaders.rivals)));
        rates.into_iter().any(|rival| rival.rate < leaders.rate.rate && rival.high >= leaders.rate.low)
    };
    let close: Vec<_> = modes.iter().filter(is_close).map(|leaders| leaders.groups[0].mode).collect();
    (!close.is_empty()).then(|| {
        format!(
            "In {} mode the leader's interval overlaps another's, so the lead may be chance. \
             `jsonassay compare {}` tests it case by case.",
            listed(close),
            shell_word(&run.summary.run)
        )
    })
}

fn other_splits(run: &RunReport) -> Option<String> {
    let chief =
        run.summary.groups.iter().map(|group| group.split).min_by_key(|&split| split != Split::Eval)?;
    let others: BTreeSet<Split> =
        run.summary.groups.iter().map(|group| group.split).filter(|&split| split != chief).collect();
    (!others.is_empty()).then(|| {
        format!(
            "The leading figures are of the {chief} cases. The {} cases have panels of their own.",
            listed(others)
        )
    })
}

fn too_few_cases(modes: &[Leaders]) -> Option<String> {
    let width = |rate: &Rate| rate.high - rate.low;
    let widest = modes.iter().map(|leaders| leaders.rate).max_by(|a, b| width(a).total_cmp(&width(b)))?;
    (width(&widest) > WIDE_INTERVAL).then(|| {
        let (cases, points) = (count(widest.cases, "case"), width(&widest) * 100.0);
        format!("With only {cases}, the leading rate has an interval {points:.0} points wide. More cases narrow it.")
    })
}

/// Low rates alone are no failure, so a group's check only carries its figures.
fn checks(run: &RunReport) -> Vec<Check> {
    let (summary, suite) = (run.summary, &run.summary.suite.name);
    let whole = Check {
        group: suite.clone(),
        name: "the run is finished".to_owned(),
        tone: if summary.status == Status::Incomplete { Tone::Unsure } else { Tone::Good },
        message: format!(
            "{}: {} of {} requests",
            summary.status, run.judged.finished, run.judged.run.plan.requests
        ),
    };
    let measured = summary.groups.iter().map(|group| {
        let figure = |&metric: &Metric| format!("{metric} {}", rate(group.views[run.view].rate(metric)));
        let cold = if group.cold { " and cold starts" } else { "" };
        Check {
            group: format!("{suite}.{}", group.mode),
            name: format!("{} is measured on {} cases{cold}", run.name(group).in_words(), group.split),
            tone: Tone::Good,
            message: Metric::ALL.iter().map(figure).collect::<Vec<_>>().join("; "),
        }
    });
    let compared = summary.assessment.comparison.iter().flat_map(comparison::checks);
    [whole].into_iter().chain(compared).chain(criteria::checks(summary)).chain(measured).collect()
}
