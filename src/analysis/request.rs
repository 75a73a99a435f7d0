//! One request as it was judged, small enough to hold a million of.

use std::num::NonZeroI64;

use super::{Judgement, Views};
use crate::record::Attempt;
use crate::server::Outcome;
use crate::stats::Timing;
use crate::suite::{Mode, View};

#[derive(Debug, Clone)]
pub struct Request {
    /// Its position in the suite that judges.
    pub case: usize,
    /// Its position in the plan's candidates.
    pub candidate: usize,
    pub mode: Mode,
    pub repeat: u32,
    pub cold: bool,
    pub visit: Option<u32>,
    /// Its last attempt has been made.
    pub finished: bool,
    first_offset: u64,
    pub views: Views<Judgement>,
    /// Absent for an answer that was made elsewhere.
    measured: Option<Box<Measured>>,
}

#[derive(Debug, Clone)]
struct Measured {
    first: FirstAttempt,
    first_wall_us: u64,
    total: Total,
    retry_offsets: Vec<u64>,
}

/// The first attempt's measurements.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct FirstAttempt {
    /// Since the epoch.
    pub started_ms: Option<NonZeroI64>,
    pub first_token_us: Option<u32>,
    pub first_answer_us: Option<u32>,
    pub prefill_us: Option<u32>,
    pub load_us: Option<u32>,
    pub prompt_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub thought: bool,
}

/// Over all attempts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Total {
    /// Wall time and validation.
    micros: u64,
    timed_out: bool,
    pub prompt_tokens: u32,
    pub output_tokens: u32,
}

impl Request {
    /// From its first attempt, judged raw and repaired.
    pub(super) fn begin(
        offset: u64,
        attempt: &Attempt,
        case: usize,
        candidate: usize,
        [first, repaired]: [Judgement; 2],
    ) -> Self {
        let (id, reply) = (&attempt.request, &attempt.reply);
        let (server, short) =
            (reply.server.unwrap_or_default(), |micros: Option<u64>| u32::try_from(micros?).ok());
        let measured = reply.wall_us.map(|first_wall_us| {
            let first = FirstAttempt {
                started_ms: attempt.started.and_then(|started| NonZeroI64::new(started.timestamp_millis())),
                first_token_us: short(reply.first_token_us),
                first_answer_us: short(reply.first_answer_us),
                prefill_us: short(server.prefill_us),
                load_us: short(server.load_us),
                prompt_tokens: reply.prompt_tokens,
                output_tokens: reply.output_tokens,
                thought: !reply.thinking.trim().is_empty(),
            };
            Box::new(Measured {
                first,
                first_wall_us,
                total: Total::default().plus(attempt),
                retry_offsets: Vec::new(),
            })
        });
        Self {
            case,
            candidate,
            mode: id.mode,
            repeat: id.repeat,
            cold: id.cold,
            visit: attempt.visit,
            finished: attempt.retry.is_none(),
            first_offset: offset,
            views: Views { first, r#final: repaired.clone(), repaired },
            measured,
        }
    }

    pub(super) fn add_retry(&mut self, offset: u64, attempt: &Attempt, repaired: Judgement) {
        self.finished = attempt.retry.is_none();
        self.views.r#final = repaired;
        if let Some(measured) = &mut self.measured {
            measured.total = measured.total.plus(attempt);
            measured.retry_offsets.push(offset);
        }
    }

    /// Where its attempts stand in `attempts.jsonl`.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        std::iter::once(self.first_offset)
            .chain(self.measured.iter().flat_map(|measured| &measured.retry_offsets).copied())
    }

    pub fn attempts(&self) -> usize {
        self.offsets().count()
    }

    pub(super) fn first(&self) -> FirstAttempt {
        self.measured.as_ref().map(|measured| measured.first).unwrap_or_default()
    }

    pub(super) fn total(&self) -> Total {
        self.measured.as_ref().map(|measured| measured.total).unwrap_or_default()
    }

    /// Absent for answers that were made elsewhere.
    pub fn timing(&self, view: View) -> Option<Timing> {
        let Measured { first_wall_us, total, .. } = **self.measured.as_ref()?;
        Some(match view {
            View::Final => Timing { micros: total.micros, censored: total.timed_out },
            _ => Timing { micros: first_wall_us, censored: self.views.first.outcome == Outcome::Timeout },
        })
    }

    /// Whether its time is that of a whole answer, or of running into a limit. A quick failure's is not.
    pub(super) fn took_its_time(&self, view: View) -> bool {
        let reply = &self.views[view.max(View::Repaired)];
        reply.schema == Some(true) || matches!(reply.outcome, Outcome::Timeout | Outcome::OutputLimit)
    }
}

impl Total {
    fn plus(self, Attempt { reply, validation_us, .. }: &Attempt) -> Self {
        Self {
            micros: self.micros.saturating_add(reply.wall_us.unwrap_or(0)).saturating_add(*validation_us),
            timed_out: self.timed_out || reply.outcome == Outcome::Timeout,
            prompt_tokens: self.prompt_tokens.saturating_add(reply.prompt_tokens.unwrap_or(0)),
            output_tokens: self.output_tokens.saturating_add(reply.output_tokens.unwrap_or(0)),
        }
    }
}
