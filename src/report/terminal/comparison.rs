//! A comparison: what changed, a table for each pair, and the verdict last.

use std::collections::HashSet;

use anstyle::Style;

use super::{BAD, GOOD, HEADING, Page, QUIET, WARNING, show_command};
use crate::analysis::{Comparison, Pair, Shift, Standing};
use crate::report::figures::percent;
use crate::stats::Direction;
use crate::words::{count, some_of};

/// Families and fields beyond these are left to the other formats.
const MOST_PARTS: usize = 12;

pub fn comparison(page: &mut Page, comparison: &Comparison) {
    let new = &comparison.new;
    page.heading(&match &comparison.old {
        Some(old) => format!("Run {} of {} against {}", new.run, new.suite, old.run),
        None => format!("The candidates of the run {} of {}", new.run, new.suite),
    });
    terms_and_changes(page, comparison);
    if !comparison.doubts.is_empty() {
        page.heading("Before you trust these numbers");
        comparison.doubts.iter().for_each(|doubt| page.styled(WARNING, "- ", &doubt.message));
    }
    pairs(page, comparison);
    verdict(page, comparison.verdict.into(), comparison.verdict.as_str(), &comparison.sentence);
}

pub(super) fn terms_and_changes(page: &mut Page, comparison: &Comparison) {
    let test = if comparison.stop_early { ", stopping early" } else { "" };
    let (cases, margin) = (count(comparison.cases.paired, "paired case"), comparison.margin);
    page.paragraph(&format!("{cases}, {} view, margin {margin}{test}", comparison.view));
    if comparison.old.is_some() {
        page.heading("What changed");
        comparison.changed.iter().for_each(|change| page.bullet(&change.text));
        if comparison.changed.is_empty() {
            page.paragraph("Nothing in the stack, the prompt, the suite or the protocol.");
        }
    }
}

pub(super) fn pairs(page: &mut Page, comparison: &Comparison) {
    for pair in comparison.pairs.iter().filter(|pair| !pair.measures.is_empty()) {
        one_pair(page, comparison, pair);
    }
    for effect in &comparison.constraining {
        page.heading(&format!("CONSTRAINING {}", effect.candidate));
        let conditional = effect.meaning.iter().map(|shift| ("right, if valid".to_owned(), shift));
        table(page, ["Free", "Constr."], effect.measures.iter().map(labelled).chain(conditional));
        page.paragraph(&effect.sentence);
    }
    if comparison.pairs.iter().any(|pair| !pair.measures.is_empty()) || !comparison.constraining.is_empty() {
        page.gap();
        let legend = "Differences are in points, with a 95% interval in brackets. Flips are the cases that got \
                      better (+) and worse (-). A ! marks a regression.";
        page.styled(QUIET, "", legend);
    }
    let regressed =
        comparison.pairs.iter().flat_map(|pair| &pair.measures).flat_map(|measure| &measure.broke);
    if let Some(case) = regressed.chain(comparison.pairs.iter().flat_map(|pair| &pair.broke)).next() {
        page.styled(
            QUIET,
            "",
            &format!("To see a case that broke: {}", show_command(&comparison.new.run, Some(case))),
        );
    }
}

fn one_pair(page: &mut Page, comparison: &Comparison, pair: &Pair) {
    let Pair { candidate, against, .. } = pair;
    let who = match &comparison.old {
        Some(_) if candidate == against => candidate.clone(),
        _ => format!("{candidate} against {against}"),
    };
    page.heading(&format!("{} MODE, {who}: {}", pair.mode.as_str().to_uppercase(), pair.verdict.as_str()));
    let (overall, mut parts): (Vec<&Shift>, Vec<&Shift>) =
        pair.measures.iter().partition(|shift| shift.kind == "metric");
    let (all, flipped) = (parts.len(), |shift: &&Shift| shift.gains + shift.losses > 0);
    parts.retain(flipped);
    let steady = all - parts.len();
    parts.sort_by(|a, b| b.regressed.cmp(&a.regressed).then(a.difference.total_cmp(&b.difference)));
    let header = if comparison.old.is_some() { ["Old", "New"] } else { ["Ref.", "This"] };
    table(page, header, overall.into_iter().chain(parts.iter().copied().take(MOST_PARTS)).map(labelled));
    if parts.len() > MOST_PARTS {
        page.styled(
            QUIET,
            "",
            &format!("The {MOST_PARTS} lowest of {} families and fields with flips are shown.", parts.len()),
        );
    }
    if steady > 0 {
        page.styled(
            QUIET,
            "",
            &format!("No case flipped in {steady} of the {all} families and critical fields."),
        );
    }
    let mut line = |lead: &str, text: &str| page.styled(Style::new(), &format!("{lead:9}"), text);
    pair.latency.iter().for_each(|latency| line("Latency", &latency.text));
    pair.memory.iter().for_each(|memory| line("Memory", &memory.text));
    for (lead, cases) in [("Broke", &pair.broke), ("Fixed", &pair.fixed)] {
        if !cases.is_empty() {
            line(lead, &some_of(cases));
        }
    }
    let listed: HashSet<&String> = pair.broke.iter().collect();
    let is_new = |shift: &&Shift| shift.broke.iter().any(|case| !listed.contains(case));
    for shift in pair.measures.iter().filter(is_new).take(MOST_PARTS) {
        line("Worse", &format!("in {}: {}", shift.label, some_of(&shift.broke)));
    }
    if comparison.pairs.len() > 1 {
        page.paragraph(&pair.sentence);
    }
}

fn labelled(shift: &Shift) -> (String, &Shift) {
    let label = match (shift.kind, shift.name.as_str()) {
        ("metric", "semantic") => "right".to_owned(),
        ("metric", name) => name.replace('_', " "),
        (_, name) => format!("  {name}"),
    };
    (label, shift)
}

fn table<'a>(page: &mut Page, [old, new]: [&str; 2], shifts: impl Iterator<Item = (String, &'a Shift)>) {
    let cells = |cells: [String; 5]| cells.map(|cell| vec![cell]).to_vec();
    let mut rows = vec![(HEADING, cells(["", old, new, "Difference", "Flips"].map(str::to_owned)))];
    for (label, shift) in shifts {
        let (style, mark) = match shift.direction {
            _ if shift.regressed => (BAD, " !"),
            Direction::Worse => (WARNING, ""),
            _ => (Style::new(), ""),
        };

        let [old, new] = [shift.old, shift.new].map(|share| percent(share) + "%");
        let flips = format!("+{} -{} of {}{mark}", shift.gains, shift.losses, shift.cases);
        rows.push((style, cells([label, old, new, shift.text.clone(), flips])));
    }
    page.table(&rows);
}

pub(super) fn style_of(standing: Standing) -> Style {
    match standing {
        Standing::Pass => GOOD,
        Standing::Inconclusive => WARNING,
        Standing::Fail => BAD,
    }
}

pub(super) fn verdict(page: &mut Page, standing: Standing, word: &str, sentence: &str) {
    page.gap();
    page.styled(style_of(standing), "", &format!("{}: {sentence}", word.to_uppercase()));
}
