//! One mode's requests in a visit: the attempts, the retry rule, and telling an outage from a model's failure.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Instant;

use chrono::{SubsecRound, Utc};
use futures_util::future::try_join_all;

use super::backlog::Pending;
use super::schedule::attempt_seed;
use super::{Progress, Runner};
use crate::digest::sha256_of_json;
use crate::error::Result;
use crate::judge::repair;
use crate::record::{Attempt, Event, Retry};
use crate::server::{Outcome, Reply};
use crate::suite::Message;

/// Why sending must pause until the server has been made ready again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Setback {
    /// The server answered with an error. Its runner may have crashed, and no case should pay for the load.
    Failure,
    /// The server went away.
    Outage,
    /// Another case has just sent the same prompt, which may still be in the server's cache.
    SamePrompt,
}

pub(super) struct Batch {
    pub candidate: usize,
    pub visit: u32,
    pub queue: RefCell<VecDeque<Pending>>,
    /// The hashes of the first attempts' prompts that the server may still hold.
    pub cached: RefCell<VecDeque<String>>,
    /// How many prompts the server holds.
    pub cache_size: usize,
}

impl Runner<'_> {
    /// Sends requests until none is left or there is a setback.
    pub(super) async fn drain(&self, batch: &Batch) -> Result<Option<Setback>> {
        let setback = Cell::new(None);
        let work = async |wanted: fn(&Pending) -> bool| {
            while setback.get().is_none() {
                let Some(pending) = batch.queue.borrow_mut().pop_front_if(|pending| wanted(pending)) else {
                    break;
                };
                let found = self.advance(batch, pending).await?;
                setback.set(setback.get().max(found));
            }
            Ok(())
        };
        // A request that may have killed the server goes alone, so that no other is blamed with it.
        work(|pending| pending.suspect).await?;
        let workers = 0..self.script.stack.server_spec(batch.candidate).concurrency;
        try_join_all(workers.map(|_| work(|pending| !pending.suspect))).await?;
        Ok(setback.get())
    }

    /// Makes a request's next attempt, and queues the request again unless that was its last.
    async fn advance(&self, batch: &Batch, mut pending: Pending) -> Result<Option<Setback>> {
        let (script, suite) = (&self.script, &self.script.plan.suite);
        let prompter = &script.prompters[batch.candidate];
        let messages =
            Attempt::messages_after(&pending.earlier, prompter, suite, &suite.cases[pending.case])?;
        let (number, mode) = (pending.next_attempt(), pending.id.mode);
        if number == 1 && batch.is_cached(&messages) {
            batch.queue.borrow_mut().push_front(pending);
            return Ok(Some(Setback::SamePrompt));
        }
        let seed = attempt_seed(script.plan.protocol.seed, &pending.id, number);
        let chat = script.chat(batch.candidate, mode, pending.case, &messages, seed);
        let started = Utc::now().trunc_subsecs(3);
        let mut reply = script.stack.server(batch.candidate).chat(&chat).await;

        let has_failed = reply.outcome == Outcome::ServerError
            || self.stop_if_stuck(batch.candidate, &chat, reply.outcome);
        let mut setback = has_failed.then_some(Setback::Failure);
        if reply.outcome.is_transport_failure() && (reply.unreachable || !self.is_up(batch.candidate).await) {
            setback = Some(Setback::Outage);
            if reply.unreachable || !pending.suspect {
                if !reply.unreachable {
                    pending.suspect = true;
                    let request = pending.id.clone();
                    self.journal
                        .note(Event::Interrupted { request, attempt: number, error: reply.error })
                        .await?;
                }
                batch.queue.borrow_mut().push_front(pending);
                return Ok(setback);
            }
            if reply.outcome != Outcome::Timeout {
                reply.outcome = Outcome::ServerError;
            }
        }

        let validation = Instant::now();
        let retry = self.retry_for(pending.case, &reply).filter(|_| number < script.plan.protocol.attempts);
        let attempt = Attempt {
            validation_us: validation.elapsed().as_micros() as u64,
            request: pending.id.clone(),
            attempt: number,
            visit: Some(batch.visit),
            seed: Some(seed),
            started: Some(started),
            reply,
            retry,
        };
        self.journal.record(&attempt).await?;
        if attempt.retry.is_some() {
            pending.earlier.push(attempt);
            batch.queue.borrow_mut().push_front(Pending { suspect: false, ..pending });
        } else {
            (self.progress)(Progress::RequestDone);
            if let Some(rule) = self.stop_rule {
                let first = pending.earlier.first().unwrap_or(&attempt);
                rule.observe(batch.candidate, mode, pending.case, &first.reply, &attempt.reply);
            }
        }
        if self.is_settled(batch.candidate, mode) {
            // A request that has begun still gets its retries.
            batch.queue.borrow_mut().retain(|pending| !pending.earlier.is_empty());
        }
        Ok(setback)
    }

    /// Uses only what a production caller could see, and so never the answer key.
    fn retry_for(&self, case: usize, reply: &Reply) -> Option<Retry> {
        if reply.outcome.is_judged() {
            self.judge.caller_error(case, repair(&reply.output)).map(Retry::Correct)
        } else {
            reply.outcome.is_transport_failure().then_some(Retry::Resend)
        }
    }
}

impl Batch {
    /// Whether the server may hold this prompt already. If not, it is about to.
    fn is_cached(&self, messages: &[Message]) -> bool {
        let (mut cached, hash) = (self.cached.borrow_mut(), sha256_of_json(&messages));
        let found = cached.contains(&hash);
        if !found {
            cached.push_front(hash);
            cached.truncate(self.cache_size);
        }
        found
    }
}
