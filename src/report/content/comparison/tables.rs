//! A comparison's tables: each difference is drawn in its interval, against zero and the margin.

use super::{flips_link, sides, status, who};
use crate::analysis::{Change, Comparison, Constraining, Pair, Shift};
use crate::report::content::mode_title;
use crate::report::document::{Block, Cell, Graphic, InComment, Link, Panel, Section, Table, Tick, Tone};
use crate::report::figures::{grouped, metric_label, percent};
use crate::stats::{Direction, Verdict};
use crate::suite::{Metric, Mode};
use crate::words::count;

/// With more pairs than this, only the first few that regressed start open.
const OPEN_PAIRS: usize = 4;

/// The pairs at a glance, and what changed between the runs.
pub fn grounds(comparison: &Comparison) -> Vec<Block> {
    let leads = || comparison.pairs.iter().filter_map(|pair| pair.measures.first());
    let axis = Axis::over(leads(), Some(comparison.margin));
    let row = |(index, pair): (usize, &Pair)| {
        let lead = pair.measures.first();
        let flipped =
            |cases: u64, kind| Cell::from(grouped(cases)).linked(flips_link(format!("{kind}-{index}")));
        vec![
            Cell::from(pair.candidate.as_str()).noted(if pair.against == pair.candidate {
                String::new()
            } else {
                format!("against {}", pair.against)
            }),
            status(pair.verdict),
            lead.map_or_else(Cell::not_measured, |lead| {
                difference(lead).noted(format!("{}% to {}%", percent(lead.old), percent(lead.new)))
            }),
            lead.map(|lead| axis.draw(lead).toned(status(pair.verdict).tone)).unwrap_or_default(),
            flipped(pair.losses, "broke"),
            flipped(pair.gains, "fixed"),
            match &pair.latency {
                Some(latency) if latency.comparable => Cell::from(format!("{:.2}×", latency.ratio))
                    .noted(if latency.disturbed { "disturbed" } else { "" }),
                Some(_) => Cell::from("–").noted("not comparable"),
                None => Cell::default(),
            },
            pair.memory.as_ref().map(|memory| format!("{:.2}×", memory.share).into()).unwrap_or_default(),
        ]
    };
    let title = format!(
        "{}, in points",
        leads().next().map_or_else(|| "Difference".to_owned(), |lead| label(lead).text)
    );
    let head = ["Candidate".into(), "Verdict".into(), title.into(), axis.head()].into_iter();
    let head = head.chain(["Broke", "Fixed", "Latency", "Memory"].map(Cell::from));
    let table = |&mode: &Mode| {
        let pairs = comparison.pairs.iter().enumerate().filter(|(_, pair)| pair.mode == mode);
        let table = Table::new("forest", head.clone(), pairs.map(row)).without_empty_columns();
        (!table.rows.is_empty()).then(|| Block::Table(table.titled(mode_title(mode))))
    };
    let mut blocks: Vec<Block> = Mode::ALL.iter().filter_map(table).collect();
    if comparison.old.is_some() {
        blocks.push(changes(&comparison.changed));
    }
    blocks
}

fn changes(changed: &[Change]) -> Block {
    if changed.is_empty() {
        return Block::Text(
            "Nothing changed in the stack, the prompt, the suite or the protocol.".to_owned(),
        );
    }
    let rows = changed.iter().map(|change| (change.part.as_str(), change.text.as_str()));
    Block::Table(Table::facts(rows).titled("What changed"))
}

pub fn sections(comparison: &Comparison) -> Vec<Section> {
    let measured = || comparison.pairs.iter().enumerate().filter(|(_, pair)| !pair.measures.is_empty());
    let axis = Axis::over(measured().flat_map(|(_, pair)| &pair.measures), Some(comparison.margin));
    let pairs = Section {
        name: "Differences",
        title: "Each difference, paired by case",
        lead: "New minus old in points, with its 95% interval. The solid line is no change, and the dashed one is \
               the margin. Equal rates can hide flips, so the cases that got worse and better are counted apart."
            .to_owned(),
        panels: measured().map(|(index, pair)| pair_panel(comparison, &axis, index, pair)).collect(),
        in_comment: InComment::Folded,
        ..Section::default()
    };
    let effects = &comparison.constraining;
    let axis =
        Axis::over(effects.iter().flat_map(|effect| effect.measures.iter().chain(&effect.meaning)), None);
    let constraining = Section {
        name: "Constraining",
        title: "What constraining fixes, and costs",
        lead: "Constrained minus free, for the same candidate on the same cases.".to_owned(),
        panels: effects
            .iter()
            .enumerate()
            .map(|(index, effect)| effect_panel(comparison, &axis, index, effect))
            .collect(),
        in_comment: InComment::Folded,
        ..Section::default()
    };
    [pairs, constraining].into_iter().filter(|section| !section.panels.is_empty()).collect()
}

fn pair_panel(comparison: &Comparison, axis: &Axis, index: usize, pair: &Pair) -> Panel {
    let links = sides(comparison, pair).map(|name| side_link(&name, pair.mode));
    let row = |(position, shift): (usize, &Shift)| {
        let worse = match position {
            _ if shift.regressed => Some(format!("worse-{index}-{position}")),
            0 => Some(format!("broke-{index}")),
            _ => None,
        };
        shift_row(shift, axis, &links, [worse, (position == 0).then(|| format!("fixed-{index}"))])
    };
    let (mut moved, steady): (Vec<_>, Vec<_>) = pair
        .measures
        .iter()
        .enumerate()
        .partition(|(_, shift)| shift.kind == "metric" || shift.gains + shift.losses > 0);
    let part = |shift: &Shift| if shift.kind == "metric" { f64::MIN } else { shift.difference };
    moved.sort_by(|(_, a), (_, b)| part(a).total_cmp(&part(b)));
    let names = if comparison.old.is_some() { ["Old", "New"] } else { ["Reference", "This"] };
    let table = |shifts: Vec<_>| {
        Block::Table(Table::new("forest", axis.shift_head(names), shifts.into_iter().map(row)))
    };
    let mut blocks = vec![Block::Text(pair.sentence.clone()), table(moved)];
    if !steady.is_empty() {
        blocks.push(Block::Folded(
            format!("{} in which no case flipped", count(steady.len(), "more row")),
            vec![table(steady)],
        ));
    }
    let costs = [
        ("Latency", pair.latency.as_ref().map(|it| &*it.text)),
        ("Memory", pair.memory.as_ref().map(|it| &*it.text)),
    ];
    blocks.extend(
        costs.into_iter().filter_map(|(name, text)| Some(Block::Text(format!("{name}: {}.", text?)))),
    );
    let regressed = comparison.pairs.iter().filter(|pair| pair.verdict == Verdict::Regression);
    Panel {
        title: who(comparison, pair),
        note: format!("{}: {}", mode_title(pair.mode).to_lowercase(), pair.verdict.as_str()),
        blocks,
        is_folded: comparison.pairs.len() > OPEN_PAIRS
            && !regressed.take(OPEN_PAIRS).any(|open| std::ptr::eq(open, pair)),
        ..Panel::default()
    }
}

fn effect_panel(comparison: &Comparison, axis: &Axis, index: usize, effect: &Constraining) -> Panel {
    let links = [Mode::Free, Mode::Constrained].map(|mode| side_link(&effect.candidate, mode));
    let row = |shift: &Shift| {
        let worse = (shift.name == Metric::Semantic.as_str()).then(|| format!("constrained-{index}"));
        shift_row(shift, axis, &links, [worse, None])
    };
    let conditional = effect.meaning.iter().map(|shift| {
        let mut cells = shift_row(shift, axis, &links, [None, None]);
        cells[0].text = "Right, of those that fit the schema".to_owned();
        cells
    });
    let rows = effect.measures.iter().map(row).chain(conditional);
    let table = Table::new("forest", axis.shift_head(["Free", "Constrained"]), rows);
    Panel {
        title: effect.candidate.clone(),
        blocks: vec![Block::Text(effect.sentence.clone()), Block::Table(table)],
        is_folded: comparison.constraining.len() > OPEN_PAIRS,
        ..Panel::default()
    }
}

fn side_link(candidate: &str, mode: Mode) -> Link {
    Link::to_cases().with("candidate", candidate).with("mode", mode).with("start", "warm")
}

/// `flips` are the explorer's names for the cases that got worse and better, where it has them.
fn shift_row(shift: &Shift, axis: &Axis, sides: &[Link; 2], flips: [Option<String>; 2]) -> Vec<Cell> {
    let share = |share: f64, side: &Link| {
        Cell::from(format!("{}%", percent(share))).linked(side.with(shift.kind, &shift.name))
    };
    let flipped = |cases: u64, id: Option<String>| Cell { link: id.map(flips_link), ..grouped(cases).into() };
    let [worse, better] = flips;
    let tone = match shift.direction {
        _ if shift.regressed => Tone::Bad,
        Direction::Worse => Tone::Unsure,
        Direction::Better => Tone::Good,
        Direction::Unclear => Tone::Plain,
    };
    let finding = match shift.direction {
        _ if shift.regressed => Cell::status(tone, "regressed"),
        Direction::Worse => Cell::status(tone, "worse"),
        Direction::Better => Cell::status(tone, "better"),
        Direction::Unclear => Cell::from("unclear").toned(Tone::Quiet),
    };
    vec![
        label(shift),
        share(shift.old, &sides[0]),
        share(shift.new, &sides[1]),
        difference(shift),
        axis.draw(shift).toned(tone),
        flipped(shift.losses, worse),
        flipped(shift.gains, better),
        finding,
    ]
}

fn label(shift: &Shift) -> Cell {
    let cases = count(shift.cases, "case");
    match (shift.kind, shift.name.parse()) {
        ("metric", Ok(metric)) => Cell::from(metric_label(metric)).noted(cases),
        ("field", _) => Cell::from(shift.name.as_str()).noted(format!("critical field, {cases}")),
        (kind, _) => Cell::from(shift.name.as_str()).noted(format!("{kind}, {cases}")),
    }
}

fn difference(shift: &Shift) -> Cell {
    shift.text.replace('-', "−").into()
}

/// Differences from `-reach` to `reach`.
struct Axis {
    reach: f64,
    margin: Option<f64>,
}

impl Axis {
    fn over<'a>(shifts: impl Iterator<Item = &'a Shift>, margin: Option<f64>) -> Self {
        let widest =
            shifts.flat_map(|shift| [shift.low, shift.high]).chain(margin).map(f64::abs).fold(0.0, f64::max);
        let reach = [0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8].into_iter().find(|&reach| reach > widest);
        Self { reach: reach.unwrap_or(1.0), margin }
    }

    fn at(&self, difference: f64) -> f64 {
        50.0 + 50.0 * difference / self.reach
    }

    fn draw(&self, shift: &Shift) -> Cell {
        // Of silent wrong answers, more is the loss.
        let loss =
            if shift.kind == "metric" && shift.name == Metric::SilentWrong.as_str() { 1.0 } else { -1.0 };
        let guides =
            [0.0].into_iter().chain(self.margin.map(|margin| margin * loss)).map(|guide| self.at(guide));
        let [low, at, high] = [shift.low, shift.difference, shift.high].map(|difference| self.at(difference));
        Cell::default().drawn(Graphic::Interval { low, at, high, guides: guides.collect() })
    }

    fn head(&self) -> Cell {
        let tick = |share: f64| {
            let points = share * self.reach * 100.0;
            let label =
                if share == 0.0 { "0".to_owned() } else { format!("{points:+.0}").replace('-', "−") };
            Tick { at: self.at(share * self.reach), label }
        };
        Cell::default().drawn(Graphic::Axis { ticks: [-1.0, -0.5, 0.0, 0.5, 1.0].map(tick).into() })
    }

    fn shift_head(&self, [old, new]: [&str; 2]) -> Vec<Cell> {
        let before = ["Measure", old, new, "Difference"].map(Cell::from);
        before
            .into_iter()
            .chain([self.head()])
            .chain(["Worse", "Better", "Finding"].map(Cell::from))
            .collect()
    }
}
