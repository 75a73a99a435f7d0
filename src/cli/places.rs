//! The folders that every command takes.

use std::path::PathBuf;

use crate::probe::Probes;
use crate::record::{Run, Runs};

#[derive(clap::Args)]
#[command(next_help_heading = "Folders")]
pub struct Places {
    /// Where runs are stored
    #[arg(long, global = true, value_name = "DIR", default_value = "runs")]
    runs_dir: PathBuf,
    /// Where each run's reports are written
    #[arg(long, global = true, value_name = "DIR", default_value = "reports")]
    reports_dir: PathBuf,
}

impl Places {
    pub fn runs(&self) -> Runs {
        Runs(self.runs_dir.clone())
    }

    pub fn probes(&self) -> Probes {
        Probes::under(&self.runs_dir)
    }

    pub fn reports(&self) -> &std::path::Path {
        &self.reports_dir
    }

    /// Named after the run's folder: its plan may come from anywhere, and so may not choose a path.
    pub fn reports_of(&self, run: &Run) -> PathBuf {
        self.reports_dir.join(run.folder.file_name().unwrap_or("run".as_ref()))
    }
}
