//! What was measured and how, in enough detail to do it again.

use crate::analysis::Summary;
use crate::record::Protocol;
use crate::report::content::stack;
use crate::report::document::{Block, Panel, Section, Table};
use crate::report::figures::round_duration;
use crate::report::text::shell_word;
use crate::words::{count, listed};

pub(super) fn section(summary: &Summary) -> Section {
    let titled = |title: &str, blocks| Panel { title: title.to_owned(), blocks, ..Panel::default() };
    let mut panels = vec![titled("Suite and protocol", vec![Block::Table(protocol(summary))])];
    if let Some(manifest) = &summary.manifest {
        panels.push(titled("Stack", stack(manifest)));
        panels.push(titled("To repeat it", repeat(summary)));
    }
    let lead = match summary.manifest {
        Some(_) => "The figures hold for this stack only.",
        None => "The answers were made elsewhere, so their stack, latency and memory were not measured.",
    };
    Section {
        name: "Setup",
        title: "What was measured, and how",
        lead: lead.to_owned(),
        panels,
        is_appendix: true,
        ..Section::default()
    }
}

fn protocol(summary: &Summary) -> Table {
    let (suite, protocol) = (&summary.suite, &summary.protocol);
    let selection = &protocol.selection;
    let families = (!selection.families.is_empty()).then(|| format!(", in {}", listed(&selection.families)));
    let mut rows = vec![
        ("Suite", format!("{}, fingerprint {}", suite.name, suite.fingerprint)),
        (
            "Cases",
            format!("{}, from {}{}", suite.cases, listed(&selection.splits), families.unwrap_or_default()),
        ),
        ("Modes", listed(&protocol.modes)),
        ("View that decides", suite.view.to_string()),
    ];
    if summary.manifest.is_some() {
        let (attempts, timeout) =
            (count(protocol.attempts, "attempt"), round_duration(protocol.timeout_ms as f64));
        let (warmups, cold) = (count(protocol.warmup, "warm-up"), count(protocol.cold, "cold start"));
        rows.push((
            "Rounds",
            format!("{}, with {warmups} and {cold} for each candidate and mode", protocol.repeats),
        ));
        rows.push(("Budget", format!("up to {attempts} of {timeout} for each request")));
        rows.push(("Seed", protocol.seed.to_string()));
    }
    rows.push(("Made by", format!("jsonassay {}", summary.tool_version)));
    Table::facts(rows)
}

fn repeat(summary: &Summary) -> Vec<Block> {
    let Protocol { modes, repeats, attempts, warmup, timeout_ms, seed, cold, selection } = &summary.protocol;
    let modes: Vec<_> = modes.iter().map(|mode| mode.as_str()).collect();
    let splits: Vec<_> = selection.splits.iter().map(|split| split.as_str()).collect();
    let mut command = format!(
        "jsonassay run {} --env manifest.toml --seed {seed} \\\n  --modes {} --repeats {repeats} --attempts {attempts} \
         --warmup {warmup} --cold {cold} \\\n  --timeout {timeout_ms}ms --split {}",
        shell_word(&summary.suite.name),
        modes.join(","),
        splits.join(",")
    );
    command.extend(selection.families.iter().map(|family| format!(" --family={}", shell_word(family))));
    command.extend(selection.limit.map(|limit| format!(" --limit {limit}")));
    vec![
        Block::Text(
            "Where the run is stored, this asks everything again with the same seed, and compares:"
                .to_owned(),
        ),
        Block::Code(format!("jsonassay run --baseline {}", shell_word(&summary.run))),
        Block::Text(
            "Elsewhere, save the manifest above as manifest.toml, and name a suite of your own by its folder:"
                .to_owned(),
        ),
        Block::Code(command),
    ]
}
