//! Judges a run's attempts in batches, on every core, and joins them into requests.

use std::collections::HashMap;

use super::judgement::SharedCauses;
use super::{Judgement, Request};
use crate::error::{Error, Result};
use crate::judge::{Judge, repair};
use crate::record::{Attempt, Plan, RequestId};

/// A batch ends at either limit, which bounds the raw text in memory.
const BATCH_ATTEMPTS: usize = 4096;
const BATCH_BYTES: usize = 16 << 20;
/// Fewer attempts than this are not worth a thread.
const LEAST_PER_THREAD: usize = 256;

struct Entry {
    offset: u64,
    attempt: Attempt,
    case: usize,
    /// The position of its request: the next free one, for a first attempt.
    request: usize,
    candidate: usize,
}

pub(super) struct Intake<'a> {
    judge: &'a Judge<'a>,
    candidates: HashMap<&'a str, usize>,
    /// The requests that await another attempt.
    retried: HashMap<RequestId, usize>,
    begun: usize,
    batch: Vec<Entry>,
    batch_bytes: usize,
    /// One for each thread.
    causes: Vec<SharedCauses>,
    requests: Vec<Request>,
}

impl<'a> Intake<'a> {
    pub fn new(judge: &'a Judge, plan: &'a Plan) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            judge,
            candidates: plan.candidates.iter().map(String::as_str).zip(0..).collect(),
            retried: HashMap::new(),
            begun: 0,
            batch: Vec::new(),
            batch_bytes: 0,
            causes: std::iter::repeat_with(SharedCauses::default).take(threads).collect(),
            requests: Vec::new(),
        }
    }

    pub fn add(&mut self, offset: u64, attempt: Attempt, case: usize) -> Result<()> {
        let stray = || {
            Error::input("the attempt belongs to no request of this run")
                .help("restore the file from a backup")
        };
        let candidate = *self.candidates.get(attempt.request.candidate.as_str()).ok_or_else(stray)?;
        let request = if attempt.attempt == 1 {
            self.begun
        } else {
            self.retried.remove(&attempt.request).ok_or_else(stray)?
        };
        self.begun += usize::from(attempt.attempt == 1);
        if attempt.retry.is_some() {
            self.retried.insert(attempt.request.clone(), request);
        }
        self.batch_bytes += attempt.reply.output.len() + attempt.reply.thinking.len();
        self.batch.push(Entry { offset, attempt, case, request, candidate });
        if self.batch.len() == BATCH_ATTEMPTS || self.batch_bytes > BATCH_BYTES {
            self.judge_batch();
        }
        Ok(())
    }

    /// In the order in which their first attempts ended.
    pub fn finish(mut self) -> Vec<Request> {
        self.judge_batch();
        self.requests
    }

    fn judge_batch(&mut self) {
        let judge = self.judge;
        let judge_all = |(entries, causes): (&[Entry], &mut SharedCauses)| -> Vec<_> {
            entries.iter().map(|entry| raw_and_repaired(judge, entry, causes)).collect()
        };
        let share = self.batch.len().div_ceil(self.causes.len()).max(LEAST_PER_THREAD);
        let mut shares = self.batch.chunks(share).zip(&mut self.causes);
        let judgements = std::thread::scope(|scope| {
            let own = shares.next();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || judge_all(share))).collect();
            let mut all = own.map(judge_all).unwrap_or_default();
            all.extend(
                others.into_iter().flat_map(|thread| thread.join().expect("the judge does not panic")),
            );
            all
        });
        for (Entry { offset, attempt, case, request, candidate }, [raw, repaired]) in
            self.batch.drain(..).zip(judgements)
        {
            match self.requests.get_mut(request) {
                Some(request) => request.add_retry(offset, &attempt, repaired),
                None => {
                    self.requests.push(Request::begin(offset, &attempt, case, candidate, [raw, repaired]))
                }
            }
        }
        self.batch_bytes = 0;
    }
}

fn raw_and_repaired(judge: &Judge, entry: &Entry, causes: &mut SharedCauses) -> [Judgement; 2] {
    let reply = &entry.attempt.reply;
    let raw = Judgement::of(judge, entry.case, reply, &reply.output, causes);
    // Repair changes only a text that does not parse.
    let mended =
        (raw.syntax == Some(false)).then(|| repair(&reply.output)).filter(|mended| *mended != reply.output);
    let repaired =
        mended.map_or_else(|| raw.clone(), |mended| Judgement::of(judge, entry.case, reply, mended, causes));
    [raw, repaired]
}
