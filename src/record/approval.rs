//! `approvals.jsonl`, beside the runs: which run each baseline's name stands for, and stood for before.

use std::io::Write;
use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::journal::open_mended;
use super::lines::for_each_line;
use super::{Run, Runs};
use crate::environment::Manifest;
use crate::error::{Error, Result};

const APPROVALS: &str = "approvals.jsonl";
const LONGEST_NAME: usize = 64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub name: String,
    pub run: String,
    /// Relative to the runs' folder, unless the run lies outside it.
    pub folder: PathBuf,
    pub approved: DateTime<Utc>,
    pub note: Option<String>,
    pub suite: String,
    pub suite_fingerprint: String,
    /// Absent when the answers were made elsewhere.
    pub manifest: Option<Manifest>,
}

impl Runs {
    /// Every approval, oldest first. The last of each name is in force.
    pub fn approvals(&self) -> Result<Vec<Approval>> {
        let mut approvals = Vec::new();
        for_each_line(&self.0.join(APPROVALS), |_, approval| {
            approvals.push(approval);
            Ok(())
        })?;
        Ok(approvals)
    }

    pub fn approve(&self, run: &Run, name: &str, note: Option<String>) -> Result<Approval> {
        self.check_name(name)?;
        std::fs::create_dir_all(&self.0).map_err(|cause| Error::cannot_write(&self.0, &cause))?;
        let [folder, runs] = [&run.folder, &self.0]
            .map(|path| path.canonicalize().map_err(|cause| Error::cannot_read(path, &cause)));
        let (folder, runs) = (folder?, runs?);
        let approval = Approval {
            name: name.to_owned(),
            run: run.plan.id.clone(),
            folder: folder.strip_prefix(runs).unwrap_or(&folder).to_owned(),
            approved: Utc::now().trunc_subsecs(0),
            note,
            suite: run.plan.suite.name.clone(),
            suite_fingerprint: run.plan.suite.fingerprint(),
            manifest: run.plan.manifest.clone(),
        };
        let path = self.0.join(APPROVALS);
        let append = || {
            let line = serde_json::to_string(&approval)? + "\n";
            let mut file = open_mended(&path)?;
            file.write_all(line.as_bytes())?;
            file.sync_data()
        };
        append().map_err(|cause| Error::cannot_write(&path, &cause))?;
        Ok(approval)
    }

    pub(super) fn open_approved(&self, approval: &Approval) -> Result<Run> {
        let (Approval { name, run: id, .. }, folder) = (approval, self.0.join(&approval.folder));
        match Run::exists(&folder).then(|| Run::open(folder.clone())).transpose()? {
            Some(run) if run.plan.id == *id => Ok(run),
            _ => Err(Error::input(format!(
                "`{name}` is the run {id}, which is no longer in {}",
                folder.display()
            ))
            .help(format!("restore it, or approve another: jsonassay approve RUN --as {name}"))),
        }
    }

    /// A name must never be read as an id, a path or a flag.
    fn check_name(&self, name: &str) -> Result<()> {
        let is_plain = name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && name.len() <= LONGEST_NAME;
        if !is_plain {
            return Err(Error::input(format!("`{name}` cannot name a baseline")).help(format!(
                "begin with a letter, and use up to {LONGEST_NAME} letters, digits, `-`, `_` and `.`"
            )));
        }
        if name == "latest" || Run::exists(&self.0.join(name)) {
            return Err(Error::input(format!("`{name}` already names a run"))
                .help("choose another name, such as prod"));
        }
        Ok(())
    }
}
