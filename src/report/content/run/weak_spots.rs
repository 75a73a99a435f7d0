//! Heat maps of families and fields, and the most frequent errors.

use indexmap::IndexSet;

use super::{RunReport, goal};
use crate::analysis::{FrequentError, Group, TradeOff};
use crate::report::document::{Block, Cell, Graphic, InComment, Link, Panel, Section, Table, Tone};
use crate::report::figures::{error_label, grouped, metric_label, trade_off};
use crate::stats::Rate;
use crate::words::count;

/// Beyond this many rows, the weakest come first and the rest are folded.
const OPEN_ROWS: usize = 24;
/// Cases with a schema each can have fields without end.
const MOST_ROWS: usize = 1000;
/// Where each shade begins. They are closer together near the top, where decisions are made.
const SHADES: [f64; 10] = [0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1.0];
const MOST_ERRORS: usize = 6;
const MOST_TRADE_OFFS: usize = 3;
const MOST_NAMES: usize = 50;

pub(super) fn heat_maps(run: &RunReport) -> Section {
    let maps = |groups: &[Group]| {
        if groups[0].cold {
            return Vec::new();
        }
        let families = groups.iter().flat_map(|group| group.families.keys()).collect();
        let title = format!("{}, by family", metric_label(goal(groups)));
        let mut blocks = heat_map(
            run,
            groups,
            &title,
            families,
            |name| name.into(),
            |group, name| {
                let rate = *group.families.get(name)?.views[run.view].rate(goal(groups))?;
                Some((rate, run.link(group).with("family", name)))
            },
        );
        // The whole answer is no weak spot.
        let fields =
            groups.iter().flat_map(|group| group.fields.keys()).filter(|path| *path != "$").collect();
        let label = |path: &str| {
            let is_critical = run.summary.suite.critical_fields.iter().any(|critical| critical == path);
            Cell::from(path).noted(if is_critical { "critical" } else { "" })
        };
        blocks.extend(heat_map(run, groups, "Right, by field", fields, label, |group, path| {
            Some((group.fields.get(path)?[run.view]?, run.link(group).with("field", path)))
        }));
        let is_here = |found: &&TradeOff| (found.mode, found.split) == (groups[0].mode, groups[0].split);
        let trade_offs = run.summary.trade_offs.iter().filter(is_here).take(MOST_TRADE_OFFS);
        blocks.extend(trade_offs.map(|found| Block::Text(trade_off(found))));
        blocks
    };
    Section {
        name: "Weak spots",
        title: "Weak spots, by family and field",
        lead: "A field counts as right only in an answer that fits the schema.".to_owned(),
        panels: run.panels(maps),
        abreast: run.has_few_candidates(),
        in_comment: InComment::Folded,
        ..Section::default()
    }
}

fn heat_map(
    run: &RunReport,
    groups: &[Group],
    title: &str,
    names: IndexSet<&String>,
    label: impl Fn(&str) -> Cell,
    figure: impl Fn(&Group, &str) -> Option<(Rate, Link)>,
) -> Vec<Block> {
    let mut names: Vec<&String> = names.into_iter().collect();
    if names.len() > OPEN_ROWS {
        let shares = |name| groups.iter().filter_map(|group| Some(figure(group, name)?.0.rate)).sum::<f64>();
        names.sort_by_cached_key(|name| shares(name).to_bits());
    }
    let cell = |group: &Group, name: &str| match figure(group, name) {
        Some((rate, link)) => Cell {
            shade: Some(SHADES.partition_point(|&least| least <= rate.rate)),
            ..Cell::share(Some(&rate)).linked(link)
        },
        None => Cell::not_measured(),
    };
    let table = |names: &[&String]| {
        let head = std::iter::once(title.into()).chain(groups.iter().map(|group| run.name(group)));
        let row = |name: &&String| {
            std::iter::once(label(name)).chain(groups.iter().map(|group| cell(group, name))).collect()
        };
        Block::Table(Table::new("heat", head, names.iter().map(row)))
    };
    let (open, rest) = names.split_at(names.len().min(OPEN_ROWS));
    let mut blocks = vec![table(open)];
    if !rest.is_empty() {
        let (shown, beyond) = rest.split_at(rest.len().min(MOST_ROWS));
        let beyond =
            (!beyond.is_empty()).then(|| Block::Text(format!("The JSON report has {} more.", beyond.len())));
        let folded = std::iter::once(table(shown)).chain(beyond).collect();
        blocks.push(Block::Folded(format!("{} with higher rates", count(rest.len(), "more row")), folded));
    }
    blocks
}

pub(super) fn errors(run: &RunReport) -> Section {
    let mut panels = run.panels(|groups| {
        let failing = groups.iter().filter(|group| !group.errors.is_empty());
        let cards: Vec<Table> = failing.map(|group| errors_of(run, group)).collect();
        let cards = (!cards.is_empty()).then_some(Block::Cards(cards));
        cards.into_iter().chain(unstable(run, groups)).collect()
    });
    let failed = &run.summary.failed_by_all;
    if !failed.is_empty() {
        let name = |id: &String| Cell::from(id.as_str()).linked(Link::to_cases().with("case", id));
        let more =
            (failed.len() > MOST_NAMES).then(|| format!("and {} more", failed.len() - MOST_NAMES).into());
        let names = failed.iter().take(MOST_NAMES).map(name).chain(more).collect();
        let lead =
            format!("No candidate passed {}. Check their keys and inputs:", count(failed.len(), "case"));
        panels.push(Panel::untitled(vec![Block::Names(lead, names)]));
    }
    Section {
        name: "Errors",
        title: "The most frequent errors",
        lead: "Counted in requests. One request can have several.".to_owned(),
        panels,
        abreast: run.has_few_candidates(),
        ..Section::default()
    }
}

fn errors_of(run: &RunReport, group: &Group) -> Table {
    let share = |group: &Group, error: &FrequentError| error.requests as f64 / group.requests as f64;
    let commonest = run.summary.groups.iter().filter_map(|group| Some(share(group, group.errors.first()?)));
    let widest = commonest.fold(0.0, f64::max);
    let row = |error: &FrequentError| {
        let (label, width) = (error_label(error), share(group, error) / widest * 100.0);
        let link = run.link(group).with("error", &label);
        vec![
            label.into(),
            Cell::default().drawn(Graphic::Bar {
                from: 0.0,
                to: width,
                before: 0.0,
                link: link.clone(),
                lost: None,
            }),
            Cell::from(grouped(error.requests)).linked(link),
            Cell::from(count(error.cases, "case")).toned(Tone::Quiet),
        ]
    };
    let rows = group.errors.iter().take(MOST_ERRORS).map(row).collect();
    Table { layout: "errors", rows, ..Table::default() }.titled(run.name(group))
}

fn unstable(run: &RunReport, groups: &[Group]) -> Option<Block> {
    let cell = |group: &Group| {
        let cases = count(group.unstable_cases.len(), "case");
        Cell::from(group.candidate.as_str()).noted(cases).linked(run.link(group).with("flipped", "repeats"))
    };
    let cells: Vec<Cell> =
        groups.iter().filter(|group| !group.cold && !group.unstable_cases.is_empty()).map(cell).collect();
    (!cells.is_empty())
        .then(|| Block::Names("Passed in some repeats and failed in others:".to_owned(), cells))
}
