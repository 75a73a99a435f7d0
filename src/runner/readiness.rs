//! Making a server ready for timed requests: unload, load, the canary and the warm-up.

use std::cell::Cell;
use std::time::Instant;

use futures_util::future::join_all;

use super::schedule::{Visit, sampling_seed};
use super::{Progress, Runner};
use crate::error::{Error, Result};
use crate::probe::{Constrains, canary};
use crate::record::Event;
use crate::server::{Chat, Outcome};
use crate::suite::Mode;

/// What it takes to make the server ready.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Preparation {
    Reload,
    Load,
    WarmUp,
}

impl Runner<'_> {
    /// `warm_up_mode` turns to free once a warm-up with the schema has failed: it would only fail again.
    pub(super) async fn prepare(
        &self,
        visit: &Visit,
        warm_up_mode: &Cell<Mode>,
        like_case: usize,
        preparation: Preparation,
    ) -> Result<()> {
        let candidate = visit.candidate;
        if preparation != Preparation::WarmUp {
            self.patiently(candidate, async || self.renew(visit, preparation).await).await?;
        }
        if visit.cold {
            return Ok(());
        }
        let recover =
            async || self.patiently(candidate, async || self.renew(visit, Preparation::Load).await).await;
        if !self.ask_canary(candidate).await? {
            recover().await?;
        }
        while !self.warm_up(candidate, warm_up_mode.get(), like_case).await? {
            recover().await?;
            if warm_up_mode.replace(Mode::Free) == Mode::Free {
                break;
            }
        }
        Ok(())
    }

    async fn renew(&self, visit: &Visit, preparation: Preparation) -> Result<()> {
        // A load starts processes that the watch would take for someone else's.
        self.open_visit.borrow_mut().iter_mut().for_each(|open| open.cpu = None);
        self.script.stack.recheck(visit.candidate).await?;
        if preparation == Preparation::Reload {
            self.unload_candidates(visit.candidate).await?;
        }
        if visit.cold { Ok(()) } else { self.load(visit.candidate).await }
    }

    async fn load(&self, candidate: usize) -> Result<()> {
        let stack = self.script.stack;
        (self.progress)(Progress::Loading { candidate: &self.script.plan.candidates[candidate] });
        let start = Instant::now();
        let resident = stack.server(candidate).load(&self.script.settings[candidate]).await?;
        let load_us = start.elapsed().as_micros() as u64;
        let mut visit = 0;
        if let Some(open) = self.open_visit.borrow_mut().as_mut() {
            (open.resident, open.cpu, visit) = (resident.clone(), stack.watch_cpu(candidate), open.number());
        }
        self.look_around(candidate).await;
        self.journal.note(Event::Loaded { visit, load_us, resident }).await
    }

    /// Asks once in a visit until the answer is clear. False when the server failed, and so may have lost the model.
    async fn ask_canary(&self, candidate: usize) -> Result<bool> {
        let (script, name) = (&self.script, &self.script.plan.candidates[candidate]);
        let due = self
            .open_visit
            .borrow_mut()
            .as_mut()
            .and_then(|open| std::mem::take(&mut open.needs_canary).then(|| open.number()));
        let Some(visit) = due else { return Ok(true) };
        let server = script.stack.server(candidate);
        let canary = canary(server, &script.settings[candidate], script.plan.protocol.timeout()).await;
        let has_failed = canary.reply.outcome == Outcome::ServerError;
        if canary.constrains() != Constrains::Unknown {
            self.backlog.borrow_mut().has_canary.insert(name.clone());
        }
        self.journal.note(Event::Canary { visit, candidate: name.clone(), canary }).await?;
        Ok(!has_failed)
    }

    /// Warms every slot. False when the server failed, and so may have lost the model.
    async fn warm_up(&self, candidate: usize, mode: Mode, like_case: usize) -> Result<bool> {
        let (script, suite) = (&self.script, &self.script.plan.suite);
        let slots = script.stack.server_spec(candidate).concurrency;
        for turn in 0..script.plan.protocol.warmup {
            let send = async |index: u32| {
                let messages = script.prompters[candidate].warmup(suite, &suite.cases[like_case], index)?;
                let seed = sampling_seed(script.plan.protocol.seed, &format!("warm-up {index}"));
                let chat = script.chat(candidate, mode, like_case, &messages, seed);
                let outcome = script.stack.server(candidate).chat(&chat).await.outcome;
                let has_failed = matches!(outcome, Outcome::ServerError | Outcome::SchemaRejected);
                Ok::<_, Error>(has_failed || self.stop_if_stuck(candidate, &chat, outcome))
            };
            for has_failed in join_all((0..slots).map(|slot| send(turn * slots + slot))).await {
                if has_failed? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Some schemas send a server into an endless loop while it still answers. True if ours was stopped for that.
    pub(super) fn stop_if_stuck(&self, candidate: usize, chat: &Chat, outcome: Outcome) -> bool {
        let server = self.script.stack.server(candidate);
        let is_stuck =
            outcome == Outcome::Timeout && chat.schema.is_some_and(|schema| server.hazard(schema).is_some());
        server.managed().filter(|_| is_stuck).inspect(|managed| managed.stop()).is_some()
    }

    pub(super) async fn unload(&self, candidate: usize) -> Result<()> {
        self.script.stack.server(candidate).unload(&self.script.settings[candidate]).await
    }

    /// Unloads a candidate and, on its server, the others that someone left loaded. No other model is touched.
    async fn unload_candidates(&self, candidate: usize) -> Result<()> {
        let stack = self.script.stack;
        self.unload(candidate).await?;
        let residents = stack.server(candidate).residents().await?;
        for (other, settings) in self.script.settings.iter().enumerate() {
            if stack.first_on_server(other) == stack.first_on_server(candidate)
                && residents.iter().any(|resident| resident.name == settings.model)
            {
                self.unload(other).await?;
            }
        }
        Ok(())
    }
}
