//! What a run's folder already holds, so that no attempt is repeated and no request gains a retry.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::probe::Constrains;
use crate::record::{Attempt, Event, RequestId, Run, canaries};

#[derive(Default)]
pub(super) struct Backlog {
    finished: HashSet<RequestId>,
    /// Requests whose next attempt is still due.
    started: HashMap<RequestId, Vec<Attempt>>,
    /// The attempts on which the server has already died once.
    interrupted: HashSet<(RequestId, u32)>,
    last_visit: u32,
    /// The candidates whose canary has given a clear answer.
    pub has_canary: HashSet<String>,
}

/// A request that still needs an attempt.
pub(super) struct Pending {
    pub id: RequestId,
    /// Its position in the suite.
    pub case: usize,
    pub earlier: Vec<Attempt>,
    /// The server died the last time that the next attempt was sent.
    pub suspect: bool,
}

impl Pending {
    pub fn next_attempt(&self) -> u32 {
        self.earlier.len() as u32 + 1
    }
}

impl Backlog {
    pub fn read(run: &Run) -> Result<Self> {
        let mut backlog = Self::default();
        let events = run.events()?;
        let clear = canaries(&events).filter(|(_, canary)| canary.constrains() != Constrains::Unknown);
        backlog.has_canary.extend(clear.map(|(candidate, _)| candidate.to_owned()));
        for logged in &events {
            match &logged.event {
                Event::VisitStarted(start) => backlog.last_visit = backlog.last_visit.max(start.visit),
                Event::Interrupted { request, attempt, .. } => {
                    _ = backlog.interrupted.insert((request.clone(), *attempt))
                }
                _ => {}
            }
        }
        run.for_each_attempt(&events, |_, attempt| {
            backlog.last_visit = backlog.last_visit.max(attempt.visit.unwrap_or(0));
            if attempt.retry.is_some() {
                backlog.started.entry(attempt.request.clone()).or_default().push(attempt);
            } else {
                backlog.started.remove(&attempt.request);
                backlog.finished.insert(attempt.request);
            }
            Ok(())
        })?;
        Ok(backlog)
    }

    pub fn finished(&self) -> u64 {
        self.finished.len() as u64
    }

    pub fn next_visit(&mut self) -> u32 {
        self.last_visit += 1;
        self.last_visit
    }

    /// The request as far as it got, unless it is finished.
    pub fn take(&mut self, id: RequestId, case: usize) -> Option<Pending> {
        if self.finished.contains(&id) {
            return None;
        }
        let earlier = self.started.remove(&id).unwrap_or_default();
        let suspect = self.interrupted.contains(&(id.clone(), earlier.len() as u32 + 1));
        Some(Pending { id, case, earlier, suspect })
    }
}
