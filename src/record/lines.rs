//! Reading the append-only files, whose last line a crash may have torn.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::Attempt;
use crate::error::{Error, Result};

fn damaged(cause: &serde_json::Error) -> Error {
    Error::input(format!("the line is damaged: {cause}")).help("restore the file from a backup")
}

/// Hands over each line with its offset. A torn last line is skipped, and a missing file has no lines.
pub(super) fn for_each_line<T: DeserializeOwned>(
    path: &Path,
    mut take: impl FnMut(u64, T) -> Result<()>,
) -> Result<()> {
    let unreadable = |cause| Error::cannot_read(path, &cause);
    let mut reader = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        file => BufReader::with_capacity(1 << 18, file.map_err(unreadable)?),
    };
    let (mut line, mut offset) = (Vec::new(), 0);
    for number in 1_u64.. {
        line.clear();
        let length = reader.read_until(b'\n', &mut line).map_err(unreadable)?;
        match serde_json::from_slice(&line) {
            Ok(value) => take(offset, value),
            Err(_) if !line.ends_with(b"\n") => break,
            Err(_) if line.trim_ascii().is_empty() => Ok(()),
            Err(cause) => Err(damaged(&cause)),
        }
        .map_err(|error| error.at(format!("{}:{number}", path.display())))?;
        offset += length as u64;
    }
    Ok(())
}

/// Reads single attempts again by their offsets, so that raw text need not be held in memory.
pub struct AttemptReader {
    path: PathBuf,
    file: Option<BufReader<File>>,
    position: u64,
    line: Vec<u8>,
}

impl AttemptReader {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, file: None, position: 0, line: Vec::new() }
    }

    pub fn read(&mut self, offset: u64) -> Result<Attempt> {
        self.fill_line(offset).map_err(|cause| Error::cannot_read(&self.path, &cause))?;
        serde_json::from_slice(&self.line).map_err(|cause| damaged(&cause).at(self.path.display()))
    }

    fn fill_line(&mut self, offset: u64) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            unopened => unopened.insert(BufReader::with_capacity(2048, File::open(&self.path)?)),
        };
        file.seek_relative(offset.cast_signed() - self.position.cast_signed())?;
        self.line.clear();
        self.position = offset + file.read_until(b'\n', &mut self.line)? as u64;
        Ok(())
    }
}
