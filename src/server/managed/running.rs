//! One start of a managed server: its process, its log and the port that it took.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::group::Group;
use crate::error::{Error, Result};
use crate::server::Endpoint;
use crate::server::http::LOAD_LIMIT;

const POLL: Duration = Duration::from_millis(10);
const LINES_SHOWN: usize = 8;

pub(super) struct Running {
    group: Group,
    binary: PathBuf,
    log: File,
    /// Where this start's lines begin.
    log_start: u64,
}

impl Running {
    /// Without a place for the log, it goes with the scratch folder.
    pub fn spawn(mut command: Command, scratch: TempDir, log: Option<&Path>) -> Result<Self> {
        let path = log.map_or_else(|| scratch.path().join("server.log"), Path::to_owned);
        let open = || {
            let writer = File::options().create(true).append(true).open(&path)?;
            Ok((writer.metadata()?.len(), writer.try_clone()?, writer, File::open(&path)?))
        };
        let (log_start, stdout, stderr, log) = open().map_err(|cause| Error::cannot_write(&path, &cause))?;
        let binary = PathBuf::from(command.get_program());
        let group = Group::spawn(command.stdout(stdout).stderr(stderr), scratch).map_err(|cause| {
            Error::input(format!("cannot start {}: {cause}", binary.display()))
                .help("check that it is a program for this machine, and may be executed")
        })?;
        Ok(Self { group, binary, log, log_start })
    }

    /// The kernel picks the port and the log names it, so the server that answers there can only be this one.
    pub async fn listening(&mut self) -> Result<Endpoint> {
        let start = Instant::now();
        loop {
            let (has_exited, log) = (self.has_exited(), self.log());
            if !has_exited && let Some(port) = port_in(&log) {
                return Endpoint::parse(&format!("127.0.0.1:{port}"));
            }
            if has_exited || start.elapsed() > LOAD_LIMIT {
                return Err(self.failure("did not start"));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    pub fn has_exited(&mut self) -> bool {
        self.group.has_exited()
    }

    pub fn log(&mut self) -> String {
        let mut bytes = Vec::new();
        _ = self.log.seek(SeekFrom::Start(self.log_start)).and_then(|_| self.log.read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// An error with the end of the log.
    pub fn failure(&mut self, what: &str) -> Error {
        let log = self.log();
        let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        let error = Error::unavailable(format!("{} {what}", self.binary.display()))
            .help("its log ends as above; the binary must be `ollama` or `llama-server`, of the kind that --server names");
        let last = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
        last.iter().fold(error, |error, line| error.detail(&line[..line.floor_char_boundary(200)]))
    }
}

/// Only a whole line counts: the end of the number may not have been written yet.
fn port_in(log: &str) -> Option<u16> {
    log.split_inclusive('\n').filter(|line| line.ends_with('\n')).find_map(|line| {
        let (_, address) = line.split_once("istening on ")?;
        let rest = address.trim_start_matches("http://").strip_prefix("127.0.0.1:")?;
        rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_port_is_read_from_either_servers_log_once_its_line_is_whole() {
        assert_eq!(port_in("msg=\"Listening on 127.0.0.1:4711 (version 0.24.0)\"\n"), Some(4711));
        assert_eq!(port_in("x\nmain: server is listening on http://127.0.0.1:36361\n"), Some(36361));
        assert_eq!(port_in("main: server is listening on http://127.0.0.1:363"), None);
    }
}
