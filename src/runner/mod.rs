//! Carries out a plan: schedule, warm-up and retries. It records attempts, emits progress, and prints nothing.

mod backlog;
mod batch;
mod courtesy;
mod preflight;
mod readiness;
mod schedule;
mod script;
mod visit;

use std::cell::RefCell;
use std::time::Duration;

pub use preflight::{first_request, preflight};
pub use schedule::first_round;

use self::backlog::Backlog;
use self::script::Script;
use self::visit::OpenVisit;
use crate::environment::Stack;
use crate::error::{ErrorKind, Result};
use crate::judge::Judge;
use crate::record::{Event, Journal, Run};
use crate::server::Reply;
use crate::suite::Mode;

/// What the runner is doing, for whoever shows it.
#[derive(Debug, Clone, Copy)]
pub enum Progress<'a> {
    Started { done: u64, total: u64 },
    Loading { candidate: &'a str },
    Measuring { candidate: &'a str, mode: Mode, repeat: u32, cold: bool },
    RequestDone,
    Waiting { reason: &'a str },
}

/// How long the runner waits for things outside it.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    /// For a server that went away.
    pub server: Duration,
    /// Before each visit, for other people's work to end.
    pub idle: Option<Duration>,
}

/// Tells the runner when a candidate has been measured enough in a mode.
pub trait StopRule {
    /// A request of the first round is finished. `case` is its position in the suite.
    fn observe(&self, candidate: usize, mode: Mode, case: usize, first: &Reply, last: &Reply);

    fn is_settled(&self, candidate: usize, mode: Mode) -> bool;
}

pub struct Runner<'a> {
    run: &'a Run,
    script: Script<'a>,
    judge: Judge<'a>,
    journal: &'a Journal,
    patience: Patience,
    progress: &'a dyn Fn(Progress),
    stop_rule: Option<&'a dyn StopRule>,
    backlog: RefCell<Backlog>,
    open_visit: RefCell<Option<OpenVisit>>,
}

impl<'a> Runner<'a> {
    /// Picks up wherever the run's folder ends.
    pub fn new(
        run: &'a Run,
        stack: &'a Stack,
        journal: &'a Journal,
        patience: Patience,
        progress: &'a dyn Fn(Progress),
    ) -> Result<Self> {
        stack.keep_logs(&run.folder)?;
        Ok(Self {
            script: Script::new(&run.plan, stack)?,
            judge: Judge::new(&run.plan.suite)?,
            backlog: RefCell::new(Backlog::read(run)?),
            open_visit: RefCell::new(None),
            run,
            journal,
            patience,
            progress,
            stop_rule: None,
        })
    }

    #[must_use]
    pub fn stopping_by(self, stop_rule: Option<&'a dyn StopRule>) -> Self {
        Self { stop_rule, ..self }
    }

    /// Runs to the end, or until `stop` resolves, and then returns what it resolved to.
    pub async fn run<Why>(&self, stop: impl Future<Output = Why>) -> Result<Option<Why>> {
        let ended = tokio::select! {
            biased;
            why = stop => Ok(Some(why)),
            finished = self.visit_all() => finished.map(|()| None),
        };
        let closed = match &ended {
            Err(error) if error.kind == ErrorKind::Drift => Err(error.clone()),
            _ => self.close_hastily().await,
        };
        if let Err(drift) = &closed {
            let open = self.open_visit.take();
            let visit = open.as_ref().map(OpenVisit::number);
            self.journal.note(Event::Drifted { visit, details: drift.details.clone() }).await?;
            self.unload_hastily(open.as_ref()).await;
        }
        // An interrupt outranks drift, and drift outranks any other failure.
        if matches!(ended, Ok(Some(_))) { ended } else { closed.and(ended) }
    }

    async fn visit_all(&self) -> Result<()> {
        let plan = self.script.plan;
        (self.progress)(Progress::Started { done: self.backlog.borrow().finished(), total: plan.requests });
        for mut visit in schedule::visits(plan) {
            visit.modes.retain(|&mode| !self.is_settled(visit.candidate, mode));
            self.visit(&visit).await?;
        }
        for candidate in 0..plan.candidates.len() {
            self.patiently(candidate, async || self.script.stack.recheck(candidate).await).await?;
        }
        if self.stop_rule.is_some() && Backlog::read(self.run)?.finished() < plan.requests {
            self.journal.note(Event::StoppedEarly).await?;
        }
        Ok(())
    }

    fn is_settled(&self, candidate: usize, mode: Mode) -> bool {
        self.stop_rule.is_some_and(|rule| rule.is_settled(candidate, mode))
    }
}
