//! A stored probe: one JSON file of raw facts under `probes/` in the runs folder.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::canary::Canary;
use super::trial::Trial;
use crate::environment::Manifest;
use crate::error::{Error, Result, suggest};
use crate::files::{read_text, write_atomically};

/// The version of a stored probe's format.
///
/// 1: one file with the manifest and each candidate's trials.
pub(super) const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub(super) format: u32,
    pub(super) tool_version: String,
    pub(super) created: DateTime<Utc>,
    pub(super) elapsed_ms: u64,
    pub(super) manifest: Manifest,
    /// The name of the suite whose schemas were probed.
    pub(super) suite: Option<String>,
    /// One for each candidate of the manifest.
    pub(super) surveys: Vec<Survey>,
}

impl Record {
    /// Made from the time, so that a file from elsewhere cannot choose a path with it.
    pub fn id(&self) -> String {
        self.created.format("%Y%m%d-%H%M%S-%3f").to_string()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    pub canary: Canary,
    /// Whether the candidate's server stopped answering before the end.
    pub lost: bool,
    pub rows: Vec<Row>,
    pub schemas: Vec<SchemaFacts>,
    pub trials: Vec<Trial>,
}

impl Survey {
    /// Gives the trial's position, by which rows and schemas name it.
    pub fn keep(&mut self, trial: Trial) -> usize {
        self.trials.push(trial);
        self.trials.len() - 1
    }
}

/// A probe, or a constraint of the user's.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Row {
    pub keyword: String,
    pub variant: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    pub trial: usize,
    pub basis: Basis,
}

/// Why a trial speaks for a row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Basis {
    Itself,
    StandIn,
    /// It is the trial of the keyword at this pointer, or of the whole schema.
    Within(String),
    /// It is the trial of the same keyword in the schema of this name.
    Like(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct SchemaFacts {
    pub name: String,
    pub cases: Vec<String>,
    pub trial: usize,
    pub basis: Basis,
    /// The pointer of a keyword that is known to kill servers.
    pub hazard: Option<String>,
    /// The pointers of the keywords without which it works.
    pub culprits: Vec<String>,
    pub offer: Option<Offer>,
}

/// A schema that the server was seen to apply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Offer {
    pub schema: Value,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    pub pointer: String,
    pub what: String,
    /// Whether the schema allows exactly what it did before.
    pub equivalent: bool,
}

/// The folder of stored probes. It holds no plan, so it is never taken for a run.
pub struct Probes(PathBuf);

impl Probes {
    pub fn under(runs: &Path) -> Self {
        Self(runs.join("probes"))
    }

    /// Finds out before any request whether the result can be kept.
    pub fn prepare(&self) -> Result<()> {
        std::fs::create_dir_all(&self.0).map_err(|cause| Error::cannot_write(&self.0, &cause))
    }

    pub fn store(&self, record: &Record) -> Result<PathBuf> {
        let path = self.file(&record.id());
        write_atomically(&path, &serde_json::to_vec(record).expect("a probe serialises to JSON"))?;
        Ok(path)
    }

    /// Opens a probe by its file, its id, `latest` or `previous`.
    pub fn open(&self, name: &str) -> Result<Record> {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let names =
            entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
        let mut ids: Vec<String> =
            names.filter(|id| id.starts_with(|first: char| first.is_ascii_digit())).collect();
        ids.sort_by(|one, other| other.cmp(one));
        let id = ["latest", "previous"]
            .iter()
            .zip(&ids)
            .find(|(word, _)| **word == name)
            .map_or(name, |(_, id)| id);
        match [self.file(id), PathBuf::from(name)].into_iter().find(|path| path.is_file()) {
            Some(path) => read(&path),
            None if ids.is_empty() => {
                Err(Error::input(format!("there is no probe `{name}`: {} holds none", self.0.display()))
                    .help(
                        "make one with `jsonassay probe --model MODEL`, or name the folder with --runs-dir",
                    ))
            }
            None => Err(Error::input(format!("there is no probe `{name}` in {}", self.0.display()))
                .help(suggest(name, ids.iter().map(String::as_str)))),
        }
    }

    fn file(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }
}

fn read(path: &Path) -> Result<Record> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let text = read_text(path)?;
    if let Ok(Versioned { format }) = serde_json::from_str(&text)
        && format != FORMAT
    {
        return Err(Error::input(format!(
            "the probe has format {format}, and this release reads format {FORMAT}"
        ))
        .at(path.display())
        .help("upgrade jsonassay"));
    }
    let damaged = |why: String| {
        Error::input(format!("this is not a stored probe: {why}"))
            .at(path.display())
            .help("name a file from `probes` in the runs folder, and not the output of --format json")
    };
    let record: Record = serde_json::from_str(&text).map_err(|cause| damaged(cause.to_string()))?;
    let is_whole = |survey: &Survey| {
        let mut trials =
            survey.rows.iter().map(|row| row.trial).chain(survey.schemas.iter().map(|schema| schema.trial));
        trials.all(|trial| trial < survey.trials.len())
    };
    if record.surveys.len() != record.manifest.candidates.len() || !record.surveys.iter().all(is_whole) {
        return Err(damaged("a part of it is missing".to_owned()));
    }
    Ok(record)
}
