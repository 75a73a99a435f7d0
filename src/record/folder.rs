//! Where runs live: making a folder, finding one, and reading what it holds.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use indexmap::IndexSet;

use super::event::void_visits;
use super::lines::{AttemptReader, for_each_line};
use super::{Attempt, Logged, Plan};
use crate::error::{Error, Result, suggest};
use crate::files::write_atomically;

const PLAN: &str = "plan.json";
const BASELINE: &str = "baseline";
pub(super) const ATTEMPTS: &str = "attempts.jsonl";
pub(super) const EVENTS: &str = "events.jsonl";

/// The folder that holds the runs.
#[derive(Debug, Clone)]
pub struct Runs(pub PathBuf);

impl Runs {
    /// Makes a run's folder, lets `fill` put files in it and complete the plan, and writes the plan last: until then it is no run.
    pub fn create(&self, mut plan: Plan, fill: impl FnOnce(&mut Plan, &Path) -> Result<()>) -> Result<Run> {
        std::fs::create_dir_all(&self.0).map_err(|cause| Error::cannot_write(&self.0, &cause))?;
        let folder = loop {
            plan.id = plan.created.format("%Y%m%d-%H%M%S-%3f").to_string();
            let folder = self.0.join(&plan.id);
            match std::fs::create_dir(&folder) {
                Ok(()) => break folder,
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    plan.created += TimeDelta::milliseconds(1)
                }
                Err(cause) => return Err(Error::cannot_write(&folder, &cause)),
            }
        };
        let written = fill(&mut plan, &folder).and_then(|()| {
            write_atomically(
                &folder.join(PLAN),
                &serde_json::to_vec(&plan).expect("a plan serialises to JSON"),
            )
        });
        written.inspect_err(|_| _ = std::fs::remove_dir_all(&folder))?;
        Ok(Run { folder, plan })
    }

    /// The ids of the stored runs, oldest first.
    pub fn ids(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let runs = entries.filter(|entry| Run::exists(&entry.path()));
        let mut ids: Vec<String> = runs.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        // A folder that was given another name is never the latest.
        ids.sort_by_key(|id| (id.starts_with(|first: char| first.is_ascii_digit()), id.clone()));
        ids
    }

    /// Opens a run by its id, its approved name, its folder or `latest`.
    pub fn open(&self, name: &str) -> Result<Run> {
        if Run::exists(&self.0.join(name)) {
            return Run::open(self.0.join(name));
        }
        let approvals = self.approvals()?;
        if let Some(approval) = approvals.iter().rfind(|approval| approval.name == name) {
            return self.open_approved(approval);
        }
        if Run::exists(Path::new(name)) {
            return Run::open(PathBuf::from(name));
        }
        let ids = self.ids();
        match ids.last() {
            Some(latest) if name == "latest" => Run::open(self.0.join(latest)),
            Some(_) => {
                let approved = approvals.iter().map(|approval| approval.name.as_str());
                let known: IndexSet<&str> =
                    approved.chain(["latest"]).chain(ids.iter().rev().map(String::as_str)).collect();
                Err(Error::input(format!("there is no run `{name}` in {}", self.0.display()))
                    .help(suggest(name, known)))
            }
            None => {
                Err(Error::input(format!("there is no run `{name}`: {} holds no runs", self.0.display()))
                    .help("make one with `jsonassay run`, or name the folder with --runs-dir"))
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct Run {
    pub folder: PathBuf,
    pub plan: Plan,
}

impl Run {
    pub fn open(folder: PathBuf) -> Result<Self> {
        Ok(Self { plan: Plan::read(&folder.join(PLAN))?, folder })
    }

    pub(super) fn exists(folder: &Path) -> bool {
        folder.join(PLAN).is_file()
    }

    /// The files that make up the run in `folder`. Not all of them need exist.
    pub fn files(folder: &Path) -> [PathBuf; 3] {
        [PLAN, ATTEMPTS, EVENTS].map(|file| folder.join(file))
    }

    /// Keeps this finished run inside the one in `folder`, whose verdict then outlives a move or a clean-up.
    /// Where the file system has hard links, that takes no space.
    pub fn keep_as_baseline_of(&self, folder: &Path) -> Result<()> {
        let kept = folder.join(BASELINE);
        std::fs::create_dir(&kept).map_err(|cause| Error::cannot_write(&kept, &cause))?;
        for (from, to) in Self::files(&self.folder).into_iter().zip(Self::files(&kept)) {
            if from.exists() && std::fs::hard_link(&from, &to).is_err() {
                let copy = || std::fs::copy(&from, &to).and_then(|_| std::fs::File::open(&to)?.sync_data());
                copy().map_err(|cause| Error::cannot_write(&to, &cause))?;
            }
        }
        Ok(())
    }

    /// The run that this one was planned to be held against.
    pub fn baseline(&self) -> Result<Option<Self>> {
        let Some(baseline) = &self.plan.baseline else { return Ok(None) };
        let remedy = format!(
            "copy the folder of the run {} to {}",
            baseline.run,
            self.folder.join(BASELINE).display()
        );
        let kept = Self::open(self.folder.join(BASELINE)).map_err(|error| error.help(&remedy))?;
        if kept.plan.id != baseline.run {
            return Err(Error::input(format!(
                "{} holds another run than the baseline",
                kept.folder.display()
            ))
            .help(remedy));
        }
        Ok(Some(kept))
    }

    pub fn events(&self) -> Result<Vec<Logged>> {
        let mut events = Vec::new();
        for_each_line(&self.folder.join(EVENTS), |_, logged| {
            events.push(logged);
            Ok(())
        })?;
        Ok(events)
    }

    /// Hands over each attempt that counts, with its place in the file. Those of a drifted visit do not.
    pub fn for_each_attempt(
        &self,
        events: &[Logged],
        mut take: impl FnMut(u64, Attempt) -> Result<()>,
    ) -> Result<()> {
        let void = void_visits(events);
        for_each_line(&self.folder.join(ATTEMPTS), |offset, attempt: Attempt| {
            if attempt.visit.is_some_and(|visit| void.contains(&visit)) {
                Ok(())
            } else {
                take(offset, attempt)
            }
        })
    }

    pub fn attempt_reader(&self) -> AttemptReader {
        AttemptReader::new(self.folder.join(ATTEMPTS))
    }
}
