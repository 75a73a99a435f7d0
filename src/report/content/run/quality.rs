//! Funnels, rates, and what repair and retries did to them.

use super::{RunReport, goal, has};
use crate::analysis::Group;
use crate::report::document::{Block, Cell, Graphic, InComment, Section, Table, Tone};
use crate::report::figures::{duration, grouped, keyword_label, metric_label, mode_meaning, percent};
use crate::server::Outcome;
use crate::stats::Rate;
use crate::suite::{Metric, View};
use crate::words::count;

pub(super) fn tone_of(metric: Metric) -> Tone {
    match metric {
        Metric::Semantic => Tone::Good,
        Metric::SilentWrong => Tone::Bad,
        _ => Tone::Plain,
    }
}

pub(super) fn funnels(run: &RunReport) -> Section {
    let meanings =
        run.summary.protocol.modes.iter().map(|&mode| format!("In {mode} mode, {}.", mode_meaning(mode)));
    Section {
        name: "Funnel",
        title: "Where the requests ended up",
        lead: format!(
            "Each step counts all requests, on {}. Silent wrong answers pass every check that production can \
             make and are wrong, so they would be used. {}",
            run.view_in_words(),
            meanings.collect::<Vec<_>>().join(" ")
        ),
        panels: run
            .panels(|groups| vec![Block::Cards(groups.iter().map(|group| funnel(run, group)).collect())]),
        abreast: run.has_few_candidates(),
        ..Section::default()
    }
}

fn funnel(run: &RunReport, group: &Group) -> Table {
    let (figures, all) = (&group.views[run.view], run.link(group));
    let whole = Graphic::Bar { from: 0.0, to: 100.0, before: 100.0, link: all.clone(), lost: None };
    let total = Cell::from(grouped(group.requests)).linked(all.clone());
    let mut rows = vec![vec!["Requests".into(), Cell::default().drawn(whole), total, Cell::default()]];
    let (mut before, mut passed) = (100.0, group.requests as u64);
    for metric in [Metric::Syntax, Metric::Schema, Metric::Semantic, Metric::SilentWrong] {
        let Some(&Rate { count, of, rate, .. }) = figures.rate(metric) else { continue };
        let (link, tone, width) = (all.with("metric", metric), tone_of(metric), rate * 100.0);
        let bar = if metric == Metric::SilentWrong {
            Graphic::Bar { from: before, to: before + width, before: 0.0, link: link.clone(), lost: None }
        } else {
            // Where only some cases have a key, the last step has another denominator, and nothing to subtract from.
            let lost = (of == group.requests as u64 && passed > count)
                .then(|| (format!("{} lost here", grouped(passed - count)), all.with("lost", metric)));
            Graphic::Bar { from: 0.0, to: width, before, link: link.clone(), lost }
        };
        let out_of = if of == group.requests as u64 { String::new() } else { format!("/{}", grouped(of)) };
        let cells = [
            Cell::from(metric_label(metric)),
            Cell::default().drawn(bar),
            Cell::from(format!("{}{out_of}", grouped(count))).linked(link),
            Cell::from(format!("{}%", percent(rate))),
        ];
        rows.push(cells.map(|cell| cell.toned(tone)).into());
        (before, passed) = (width, count);
    }
    Table { layout: "funnel", rows, ..Table::default() }.titled(run.name(group))
}

pub(super) fn rates(run: &RunReport) -> Section {
    let suite = &run.summary.suite;
    let tables = |groups: &[Group]| {
        let is_worth_a_column = |metric: &Metric| match metric {
            Metric::Rules => suite.has_rules,
            Metric::Critical => has(groups, *metric) && suite.critical_fields != ["$"],
            Metric::Review => has(groups, *metric),
            _ => true,
        };
        let chief = [Metric::Semantic, Metric::SilentWrong];
        let others = Metric::ALL.iter().copied().filter(|metric| !chief.contains(metric));
        let metrics: Vec<Metric> = chief.into_iter().chain(others).filter(is_worth_a_column).collect();
        let head = std::iter::once("Candidate").chain(metrics.iter().map(|&metric| metric_label(metric)));
        let row = |group| {
            let rates = metrics.iter().map(|&metric| run.rate(group, run.view, metric));
            std::iter::once(run.name(group)).chain(rates).collect()
        };
        let table = Block::Table(Table::new("figures", head, groups.iter().map(row)));
        [table]
            .into_iter()
            .chain(unanswered(run, groups))
            .chain(groups.iter().filter_map(|group| got_through(run, group)))
            .chain(review(run, groups))
            .collect()
    };
    Section {
        name: "Rates",
        title: "Rates, side by side",
        lead: format!(
            "Of all requests, failures included, on {}. In brackets is the 95% interval.",
            run.view_in_words()
        ),
        panels: run.panels(tables),
        in_comment: InComment::Open,
        ..Section::default()
    }
}

fn review(run: &RunReport, groups: &[Group]) -> Option<Block> {
    let row = |group: &Group| {
        let review =
            group.views[run.view].review_detail.as_ref().filter(|_| has(groups, Metric::Semantic))?;
        let missed = Cell::rate(review.missed_of_needed.as_ref()).toned(Tone::Bad);
        Some(vec![run.name(group), missed, Cell::rate(review.right_of_unflagged.as_ref()).toned(Tone::Good)])
    };
    let head = ["Candidate", "Accepted, of those that needed review", "Right, of those accepted unflagged"];
    let table = Table::new("figures", head, groups.iter().filter_map(row));
    (!table.rows.is_empty())
        .then(|| Block::Folded("How well the review flag works".to_owned(), vec![Block::Table(table)]))
}

fn unanswered<'a>(run: &'a RunReport, groups: &'a [Group]) -> impl Iterator<Item = Block> {
    Outcome::ALL.iter().filter(|outcome| **outcome != Outcome::Answered).filter_map(move |outcome| {
        let cell = |group: &Group| {
            let requests = count(*group.views[run.view].outcomes.get(outcome)?, "request");
            Some(
                Cell::from(group.candidate.as_str())
                    .noted(requests)
                    .linked(run.link(group).with("outcome", outcome)),
            )
        };
        let cells: Vec<Cell> = groups.iter().filter_map(cell).collect();
        (!cells.is_empty()).then(|| Block::Names(format!("Ended in {outcome}:"), cells))
    })
}

fn got_through(run: &RunReport, group: &Group) -> Option<Block> {
    let link = run.link(group).with("view", View::First);
    let cell = |(keyword, requests): (&String, &usize)| {
        Cell::from(keyword.as_str())
            .noted(count(*requests, "request"))
            .linked(link.with("error", keyword_label(keyword)))
    };
    let cells: Vec<Cell> = group.got_through.iter().map(cell).collect();
    (!cells.is_empty()).then(|| {
        Block::Names(format!("Broken by {} although the server had the schema:", group.candidate), cells)
    })
}

pub(super) fn recovery(run: &RunReport) -> Section {
    let has_retries = run.summary.protocol.attempts > 1;
    let views = &View::ALL[..if has_retries { 3 } else { 2 }];
    let table = |groups: &[Group]| {
        let goal = metric_label(goal(groups));
        let mut head = vec!["Candidate".to_owned(), format!("{goal} at first"), "After repair".to_owned()];
        head.extend(has_retries.then(|| "After retries".to_owned()));
        head.extend(has(groups, Metric::SilentWrong).then(|| "Silent wrong by then".to_owned()));
        head.extend(has_retries.then(|| "Cost of retries".to_owned()));
        let row = |group: &Group| {
            let gained = |view, since, metric| {
                let counted =
                    |view: View| group.views[view].rate(metric).map_or(0, |rate| rate.count.cast_signed());
                let change = counted(view) - counted(since);
                let aside =
                    if change == 0 { String::new() } else { format!("{change:+}").replace('-', "−") };
                Cell { aside, ..run.rate(group, view, metric) }
            };
            let steps = views.iter().zip([View::First, View::First, View::Repaired]);
            let mut cells = vec![run.name(group)];
            cells.extend(steps.map(|(&view, since)| gained(view, since, super::goal(groups))));
            cells.extend(
                has(groups, Metric::SilentWrong)
                    .then(|| gained(View::Final, View::First, Metric::SilentWrong)),
            );
            cells.extend(has_retries.then(|| retry_cost(run, group)));
            cells
        };
        vec![Block::Table(Table::new("figures", head, groups.iter().map(row)))]
    };
    Section {
        name: "Retries",
        title: "What repair and retries gained, and cost",
        lead: "Repair only strips a code fence or prose. A retry follows only a failure that a caller could see, \
               so either can turn a visible failure into a silent one. A signed number counts requests."
            .to_owned(),
        panels: run.panels(table),
        in_comment: InComment::Folded,
        ..Section::default()
    }
}

fn retry_cost(run: &RunReport, group: &Group) -> Cell {
    let cost = &group.retries;
    if cost.requests == 0 {
        return Cell::from("none needed").toned(Tone::Quiet);
    }
    let share = percent(cost.time_ms / cost.first_time_ms.max(f64::MIN_POSITIVE));
    let tokens = count(cost.output_tokens, "token");
    Cell::from(format!("+{share}% time"))
        .noted(format!("{} retried, {}, {tokens}", grouped(cost.requests), duration(cost.time_ms)))
        .linked(run.link(group).with("retried", "yes"))
}
