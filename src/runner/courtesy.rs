//! Waiting: for a server that went away, for another run on the same server, and for other people's work.

use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};

use super::{Progress, Runner};
use crate::environment::Turn;
use crate::error::{Error, ErrorKind, Result};
use crate::record::Event;

const POLL: Duration = Duration::from_millis(200);
const LIVENESS_LIMIT: Duration = Duration::from_secs(10);
const IDLE_SAMPLE: Duration = Duration::from_millis(1200);
/// A server that dies this often in a row, with no case in flight, will not get better.
const MOST_OUTAGES: u32 = 5;

impl Runner<'_> {
    pub(super) async fn is_up(&self, candidate: usize) -> bool {
        timeout(LIVENESS_LIMIT, self.script.stack.server(candidate).version())
            .await
            .is_ok_and(|answer| answer.is_ok())
    }

    /// Does an untimed step. If the server goes away, gets it back, checks that it is the same, and starts over.
    pub(super) async fn patiently(&self, candidate: usize, step: impl AsyncFn() -> Result<()>) -> Result<()> {
        let mut result = step().await;
        for _ in 0..MOST_OUTAGES {
            if !result.as_ref().is_err_and(|error| error.kind == ErrorKind::Unavailable) {
                break;
            }
            self.bring_back(candidate).await?;
            result = match self.script.stack.recheck(candidate).await {
                Ok(()) => step().await,
                failed => failed,
            };
        }
        result
    }

    /// Restarts a server of our own, and waits for anyone else's.
    async fn bring_back(&self, candidate: usize) -> Result<()> {
        let server = self.script.stack.server(candidate);
        if let Some(managed) = server.managed() {
            if managed.revive().await? {
                let candidate = self.script.plan.candidates[candidate].clone();
                self.journal.note(Event::Restarted { candidate }).await?;
            }
            return Ok(());
        }
        let endpoint = server.endpoint();
        let reason = format!("the server at {endpoint} to come back");
        if self.wait_for(&reason, self.patience.server, async || self.is_up(candidate).await).await? {
            return Ok(());
        }
        let limit = humantime::format_duration(self.patience.server);
        Err(Error::unavailable(format!("the server at {endpoint} went away, and was not back after {limit}")))
    }

    /// Holds the server for one visit, so that two runs on this machine take turns and spoil no timings.
    pub(super) async fn take_turn(&self, candidate: usize) -> Result<Option<Turn>> {
        let Some(turn) = Turn::at(self.script.stack.server(candidate)) else { return Ok(None) };
        self.wait_for(&turn.rival(), Duration::MAX, async || turn.take()).await?;
        Ok(Some(turn))
    }

    /// Waits, if asked to, while another model is loaded or the CPU or GPU is busy. Then it goes on anyway.
    pub(super) async fn wait_until_idle(&self, candidate: usize) -> Result<()> {
        let Some(limit) = self.patience.idle else { return Ok(()) };
        let stack = self.script.stack;
        let threshold = stack.server_spec(candidate).busy_threshold();
        let is_idle = async || {
            let residents = stack.server(candidate).residents().await.unwrap_or_default();
            if residents
                .iter()
                .any(|resident| self.script.settings.iter().all(|ours| ours.model != resident.name))
            {
                return false;
            }
            let Some(mut watch) = stack.watch_cpu(candidate) else { return true };
            sleep(IDLE_SAMPLE).await;
            watch.lap().is_none_or(|cores| cores < threshold) && !stack.gpu_is_busy(candidate)
        };
        self.wait_for("other work on the server to end", limit, is_idle).await.map(drop)
    }

    /// Whether `ready` came true within the limit. A wait is shown and recorded.
    async fn wait_for(&self, reason: &str, limit: Duration, ready: impl AsyncFn() -> bool) -> Result<bool> {
        let start = Instant::now();
        let mut is_ready = ready().await;
        if !is_ready {
            (self.progress)(Progress::Waiting { reason });
            while !is_ready && start.elapsed() < limit {
                sleep(POLL).await;
                is_ready = ready().await;
            }
            self.journal
                .note(Event::Waited { reason: reason.to_owned(), seconds: start.elapsed().as_secs() })
                .await?;
        }
        Ok(is_ready)
    }
}
