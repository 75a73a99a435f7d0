//! A comparison's verdicts in plain words.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::{CaseChanges, Comparison, Latency, Pair, Shift};
use crate::analysis::Standing;
use crate::analysis::wording::{decimal, points};
use crate::stats::{Direction, Verdict};
use crate::words::{count, listed, some_of};

/// More clauses than this make no sentence.
const MOST_CLAUSES: usize = 3;

pub(super) fn complete(comparison: &mut Comparison) {
    let sentences: Vec<String> =
        comparison.pairs.iter().map(|pair| clause(comparison, &[pair]) + ".").collect();
    comparison.pairs.iter_mut().zip(sentences).for_each(|(pair, sentence)| pair.sentence = sentence);
    let mut sentence = overall(comparison) + ".";
    if !comparison.unpaired.is_empty() {
        let unpaired: Vec<&str> =
            comparison.unpaired.iter().take(MOST_CLAUSES).map(|unpaired| &*unpaired.text).collect();
        let more = comparison.unpaired.len() - unpaired.len();
        let more = if more > 0 { format!("; and {more} more") } else { String::new() };
        sentence += &format!(" Not compared: {}{more}.", unpaired.join("; "));
    }
    let CaseChanges { paired, removed, edited, removed_failing, edited_failing, .. } = &comparison.cases;
    let (gone, failing) = (removed.len() + edited.len(), removed_failing.len() + edited_failing.len());
    if gone > 0 && *paired > 0 {
        sentence +=
            &format!(" That leaves out {} of the old run, {failing} of them failing.", count(gone, "case"));
    }
    comparison.sentence = sentence;
}

fn overall(comparison: &Comparison) -> String {
    let between_runs = comparison.old.is_some();
    match (comparison.cases.paired, comparison.pairs.len()) {
        (0, _) if between_runs => {
            return "No case pairs: that takes the same id, input and contract, and a split other than `dev`"
                .to_owned();
        }
        (0, _) => return "The run has only `dev` cases, which verdicts leave out".to_owned(),
        (_, 0) if between_runs => return "No candidate pairs: that takes the same name and mode".to_owned(),
        (_, 0) => return "No two candidates share a mode, so none is held against another".to_owned(),
        _ => {}
    }
    // A candidate is as good as its worst mode.
    let mut candidates: IndexMap<&str, Vec<&Pair>> = IndexMap::new();
    comparison.pairs.iter().for_each(|pair| candidates.entry(&pair.candidate).or_default().push(pair));
    let mut groups: Vec<(Verdict, Vec<&Pair>)> = Vec::new();
    for mut pairs in candidates.into_values() {
        let verdict = Verdict::overall(pairs.iter().map(|pair| pair.verdict));
        pairs.retain(|pair| pair.verdict == verdict);
        groups.push((verdict, pairs));
    }
    groups.sort_by_key(|(verdict, _)| Reverse(Standing::from(*verdict)));
    if groups.len() <= MOST_CLAUSES {
        return groups.iter().map(|(_, pairs)| clause(comparison, pairs)).collect::<Vec<_>>().join("; ");
    }
    let margin = points(comparison.margin);
    let alike = groups.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let names = some_of(&alike.iter().map(|(_, pairs)| &pairs[0].candidate).collect::<Vec<_>>());
        match alike[0].0 {
            Verdict::Regression => format!("worse by more than the margin: {names}"),
            Verdict::Inconclusive => format!("not settled: {names}"),
            Verdict::Pass => format!("no more than {margin} behind: {names}"),
        }
    });
    format!("Of {}, {}", count(groups.len(), "candidate"), alike.collect::<Vec<_>>().join("; "))
}

/// One candidate's pairs that share a verdict. The figures are those of the least favourable.
fn clause(comparison: &Comparison, pairs: &[&Pair]) -> String {
    let difference = |pair: &Pair| pair.difference.unwrap_or(0.0);
    let worst = pairs
        .iter()
        .copied()
        .min_by(|a, b| difference(a).total_cmp(&difference(b)))
        .expect("a clause has a pair");
    let (candidate, margin) = (&worst.candidate, points(comparison.margin));
    let against = match &comparison.old {
        None => worst.against.clone(),
        Some(_) if worst.against == *candidate => "its baseline".to_owned(),
        Some(_) => format!("the baseline's {}", worst.against),
    };
    let modes = match pairs {
        [_, _, ..] => " in both modes".to_owned(),
        _ if comparison.pairs.iter().all(|pair| pair.mode == worst.mode) => String::new(),
        _ => format!(" in {} mode", worst.mode),
    };
    match worst.verdict {
        Verdict::Regression => format!("{candidate} is worse than {against}{modes}: {}", losses(worst)),
        Verdict::Inconclusive => {
            let neediest = pairs.iter().max_by_key(|pair| pair.cases_needed).unwrap_or(&worst);
            let why = why_open(neediest, comparison.stop_early);
            format!("{candidate} may or may not be within {margin} of {against}{modes}: {why}")
        }
        Verdict::Pass => {
            let standing = if pairs.iter().all(|pair| pair.direction == Direction::Better) {
                format!("is {} ahead of", points(difference(worst)))
            } else if pairs.iter().all(|pair| pair.high.is_some_and(|high| high <= comparison.margin)) {
                format!("is within {margin} of")
            } else {
                format!("is no more than {margin} behind")
            };
            let memory = worst.memory.as_ref().filter(|memory| (memory.share - 1.0).abs() >= 0.005);
            let memory = memory.map(|memory| format!("in {:.0}% of the memory", memory.share * 100.0));
            let parts = [Some(format!("{candidate} {standing} {against}{modes}")), speed(pairs), memory];
            parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        }
    }
}

fn losses(pair: &Pair) -> String {
    let regressed: Vec<&Shift> = pair.measures.iter().filter(|measure| measure.regressed).collect();
    let moved = |shift: &&Shift| {
        format!(
            "{} {} {}",
            shift.label,
            if shift.difference < 0.0 { "fell" } else { "rose" },
            points(shift.difference)
        )
    };
    // Where the whole has fallen, its parts only repeat that.
    let overall = regressed.iter().filter(|shift| shift.kind == "metric").count();
    let shown = if overall > 0 { overall } else { MOST_CLAUSES.min(regressed.len()) };
    let mut parts: Vec<String> = regressed[..shown].iter().map(moved).collect();
    if overall == 0 && regressed.len() > shown {
        parts.push(format!("{} more", regressed.len() - shown));
    }
    let slower = pair.latency.as_ref().filter(|latency| latency.verdict == Some(Verdict::Regression));
    parts.extend(slower.map(|latency| format!("it takes {} times as long", decimal(latency.ratio, 2))));
    listed(&parts)
}

fn why_open(pair: &Pair, stop_early: bool) -> String {
    let seen = count(pair.cases, "case");
    match (&pair.reason, pair.cases_needed) {
        (Some(reason), _) => reason.clone(),
        _ if pair.cases == 0 => "no case was answered on both sides".to_owned(),
        _ if stop_early => format!("the data cannot tell after {seen}, so run it without --stop-early"),
        (_, Some(needed)) => format!("the data cannot tell from {seen}, and about {needed} would"),
        _ => format!("the data cannot tell from {seen}, as the loss is about the margin itself"),
    }
}

/// Speed is claimed only where the timings are comparable and cover most cases, in every mode.
fn speed(pairs: &[&Pair]) -> Option<String> {
    let is_sound =
        |latency: &&Latency| latency.comparable && !latency.disturbed && latency.left_out <= latency.cases;
    let all: Vec<&Latency> =
        pairs.iter().map(|pair| pair.latency.as_ref().filter(is_sound)).collect::<Option<_>>()?;
    let slowest = all.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio))?;
    let times = |ratio: f64| decimal(ratio, if ratio < 1.1 { 2 } else { 1 });
    if all.iter().all(|latency| latency.high.is_some_and(|high| high < 0.995)) {
        Some(format!("{} times as fast", times(1.0 / slowest.ratio)))
    } else if slowest.low.is_some_and(|low| low > 1.005) {
        Some(format!("{} times as slow", times(slowest.ratio)))
    } else {
        Some("with no clear gain in speed".to_owned())
    }
}
