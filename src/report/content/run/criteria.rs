//! The acceptance criteria, with each candidate's result in each mode.

use indexmap::IndexSet;

use crate::analysis::{CriterionResult, Group, Standing, Summary};
use crate::report::content::badge;
use crate::report::document::{Block, Cell, Check, Link, Table};
use crate::suite::{Metric, Mode};
use crate::words::listed;

/// More names than this make no sentence.
const MOST_NAMES: usize = 3;

/// A table for each mode.
pub(super) fn tables(summary: &Summary) -> impl Iterator<Item = Block> {
    Mode::ALL.iter().filter_map(|&mode| {
        let results = || summary.assessment.criteria.iter().filter(move |result| result.mode == mode);
        let labels: IndexSet<&str> = results().map(|result| result.label.as_str()).collect();
        let names: IndexSet<&str> = results().map(|result| result.candidate.as_str()).collect();
        let cell = |label: &str, name: &str| {
            let alike = results().filter(|result| result.label == label && result.candidate == name);
            alike.max_by_key(|result| result.verdict).map(finding).unwrap_or_default()
        };
        // The longer list runs down the page.
        let names_go_down = names.len() > labels.len();
        let (down, across) = if names_go_down { (&names, &labels) } else { (&labels, &names) };
        let row = |&first: &&str| {
            let cells =
                across.iter().map(|&top| if names_go_down { cell(top, first) } else { cell(first, top) });
            [first.into()].into_iter().chain(cells).collect()
        };
        let title = format!("Criteria in {mode} mode");
        let head =
            [if names_go_down { "Candidate" } else { "Criterion" }].into_iter().chain(across.iter().copied());
        (!labels.is_empty())
            .then(|| Block::Table(Table::new("list criteria", head, down.iter().map(row)).titled(title)))
    })
}

/// Whether criteria were asked of a candidate in a mode, and all hold.
pub(super) fn are_met(summary: &Summary, group: &Group) -> bool {
    let own = summary
        .assessment
        .criteria
        .iter()
        .filter(|it| it.mode == group.mode && it.candidate == group.candidate);
    own.map(|result| result.verdict).max() == Some(Standing::Pass)
}

/// Who may be chosen, where some candidates meet every criterion and others do not.
pub(super) fn choice<'a>(summary: &Summary, modes: impl Iterator<Item = &'a [Group]>) -> Option<String> {
    let results = &summary.assessment.criteria;
    let modes = modes.filter(|rivals| results.iter().any(|result| result.mode == rivals[0].mode));
    let met: Vec<(Mode, Vec<&str>)> = modes
        .map(|rivals| {
            (
                rivals[0].mode,
                rivals
                    .iter()
                    .filter(|group| are_met(summary, group))
                    .map(|group| &*group.candidate)
                    .collect(),
            )
        })
        .collect();
    let clause = |(mode, names): &(Mode, Vec<&str>)| match names.len() {
        0 => format!("by none in {mode} mode"),
        _ if results.iter().all(|it| it.mode != *mode || it.verdict == Standing::Pass) && names.len() > 1 => {
            format!("by all in {mode} mode")
        }
        1..=MOST_NAMES => format!("only by {} in {mode} mode", listed(names)),
        many => format!("only by {many} candidates in {mode} mode"),
    };
    let is_mixed = met.iter().any(|(_, names)| !names.is_empty())
        && results.iter().any(|it| it.verdict != Standing::Pass);
    is_mixed.then(|| {
        format!("The criteria are met {}.", met.iter().map(clause).collect::<Vec<_>>().join(", and "))
    })
}

fn finding(result: &CriterionResult) -> Cell {
    let CriterionResult { criterion, candidate, mode, view, .. } = result;
    let narrowed = match (&criterion.field, criterion.metric.parse::<Metric>()) {
        (Some(field), _) => ("field", field.clone()),
        (None, Ok(metric)) => ("metric", metric.to_string()),
        (None, Err(_)) => ("order", "slowest".to_owned()),
    };
    let filters = [
        Some(narrowed),
        criterion.family.clone().map(|family| ("family", family)),
        criterion.split.map(|split| ("split", split.to_string())),
    ];
    let link = Link::to_cases()
        .with("candidate", candidate)
        .with("mode", mode)
        .with("start", "warm")
        .with("view", view);
    let link = filters.into_iter().flatten().fold(link, |link, (filter, value)| link.with(filter, value));
    badge(result.verdict, result.verdict.as_str()).noted(&result.found).linked(link)
}

pub(super) fn checks(summary: &Summary) -> impl Iterator<Item = Check> {
    summary.assessment.criteria.iter().map(|result| Check {
        group: format!("{}.{}", summary.suite.name, result.mode),
        name: format!("{}: {}", result.candidate, result.label),
        tone: finding(result).tone,
        message: result.found.clone(),
    })
}
