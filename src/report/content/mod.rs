//! What each report says, in the terms of [`Document`](super::document::Document).

pub mod comparison;
mod history;
mod probe;
pub mod run;

use chrono::{DateTime, Utc};

use super::document::{Block, Cell, Table, Tone};
use super::stack::{describe_candidate, describe_server};
use crate::analysis::Standing;
use crate::environment::Manifest;
use crate::probe::Constrains;
use crate::suite::Mode;

fn badge(standing: Standing, word: &str) -> Cell {
    let tone = match standing {
        Standing::Pass => Tone::Good,
        Standing::Inconclusive => Tone::Unsure,
        Standing::Fail => Tone::Bad,
    };
    Cell::status(tone, capitalised(word))
}

fn mode_title(mode: Mode) -> String {
    capitalised(mode.as_str()) + " mode"
}

/// For our own words.
fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn when(time: DateTime<Utc>) -> String {
    time.format("%-d %b %Y, %H:%M UTC").to_string()
}

/// A manifest, in brief and in full.
fn stack(manifest: &Manifest) -> Vec<Block> {
    let (servers, mut rows) = (manifest.servers(), Vec::new());
    for (server, candidates) in &servers {
        rows.push(("Server", describe_server(server, servers.len() > 1)));
        rows.extend(
            candidates.iter().map(|candidate| (candidate.name.as_str(), describe_candidate(candidate))),
        );
    }
    let whole = Block::Folded("The whole manifest".to_owned(), vec![Block::Code(manifest.to_toml())]);
    vec![Block::Table(Table::facts(rows)), whole]
}

fn flag(constrains: Option<Constrains>) -> Option<&'static str> {
    (constrains == Some(Constrains::No)).then_some("not constrained")
}
