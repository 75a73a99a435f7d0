//! Appends to a run: each line at once, synced within a second, and never on the thread that keeps time.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use serde::Serialize;
use serde::de::IgnoredAny;

use super::folder::{ATTEMPTS, EVENTS};
use super::{Attempt, Event, Logged, Run};
use crate::error::{Error, Result};

const SYNC_INTERVAL: Duration = Duration::from_millis(500);

pub struct Journal {
    attempts: Arc<Log>,
    events: Arc<Log>,
    /// Dropping it ends the syncing thread.
    running: mpsc::Sender<()>,
    syncer: JoinHandle<()>,
    _lock: File,
}

impl Journal {
    /// Becomes the run's only writer, and mends what a crash left behind.
    pub fn open(run: &Run) -> Result<Self> {
        let lock_path = run.folder.join(".lock");
        let unwritable = |cause| Error::cannot_write(&lock_path, &cause);
        let lock = File::create(&lock_path).map_err(unwritable)?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::Error(cause) => unwritable(cause),
            TryLockError::WouldBlock => {
                Error::input(format!("another process is writing the run {}", run.plan.id))
                    .help("wait until it has finished, or stop it")
            }
        })?;
        let (attempts, events) = (Log::open(run.folder.join(ATTEMPTS))?, Log::open(run.folder.join(EVENTS))?);
        let (running, stopped) = mpsc::channel();
        let logs = [Arc::clone(&events), Arc::clone(&attempts)];
        let syncer = std::thread::spawn(move || {
            while stopped.recv_timeout(SYNC_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                // A failure is kept, and fails the next write.
                logs.iter().for_each(|log| _ = log.sync());
            }
        });
        Ok(Self { attempts, events, running, syncer, _lock: lock })
    }

    /// Returns once the operating system has the line, so that killing this process cannot lose it.
    pub async fn record(&self, attempt: &Attempt) -> Result<()> {
        append(&self.attempts, attempt).await
    }

    pub async fn note(&self, event: Event) -> Result<()> {
        append(&self.events, &Logged { at: chrono::Utc::now(), event }).await
    }

    pub fn close(self) -> Result<()> {
        drop(self.running);
        _ = self.syncer.join();
        self.events.sync().and(self.attempts.sync())
    }
}

async fn append(log: &Arc<Log>, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value).expect("a record serialises to JSON");
    line.push(b'\n');
    let log = Arc::clone(log);
    tokio::task::spawn_blocking(move || log.append(&line)).await.expect("appending does not panic")
}

struct Log {
    path: PathBuf,
    file: File,
    /// Held while a line is written. True when the disk may not have every line yet.
    unsynced: Mutex<bool>,
    /// After a failure the last line may be torn, and nothing may follow it.
    failure: OnceLock<Error>,
}

impl Log {
    fn open(path: PathBuf) -> Result<Arc<Self>> {
        let file = open_mended(&path).map_err(|cause| Error::cannot_write(&path, &cause))?;
        Ok(Arc::new(Self { path, file, unsynced: Mutex::new(false), failure: OnceLock::new() }))
    }

    fn append(&self, line: &[u8]) -> Result<()> {
        let mut unsynced = self.unsynced.lock().expect("no writer panics");
        *unsynced = true;
        self.unless_failed(|| (&self.file).write_all(line))
    }

    fn sync(&self) -> Result<()> {
        let unsynced = std::mem::take(&mut *self.unsynced.lock().expect("no writer panics"));
        self.unless_failed(|| if unsynced { self.file.sync_data() } else { Ok(()) })
    }

    fn unless_failed(&self, action: impl FnOnce() -> io::Result<()>) -> Result<()> {
        if self.failure.get().is_none()
            && let Err(cause) = action()
        {
            _ = self.failure.set(Error::cannot_write(&self.path, &cause));
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }
}

/// Ends a last line that lacks only its line break, and drops one that is torn.
pub(super) fn open_mended(path: &Path) -> io::Result<File> {
    let mut file = File::options().create(true).append(true).open(path)?;
    let mut reader = BufReader::new(File::open(path)?);
    let (mut line, mut whole_length) = (Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        whole_length += line.len() as u64;
        line.clear();
    }
    if serde_json::from_slice::<IgnoredAny>(&line).is_ok() {
        file.write_all(b"\n")?;
    } else if !line.is_empty() {
        File::options().write(true).open(path)?.set_len(whole_length)?;
    }
    Ok(file)
}
