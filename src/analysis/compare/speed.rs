//! A pair's latency ratio and memory, and whether the two sides' timings can be compared at all.

use serde::Serialize;

use super::matching::Match;
use super::pair::Trial;
use super::side::Met;
use crate::analysis::Request;
use crate::analysis::wording::decimal;
use crate::environment::{Hardware, ServerSpec};
use crate::server::PromptCache;
use crate::stats::{LatencyRatio, Timing, Verdict, latency_ratio};
use crate::words::{bytes, count};

/// How many times as long the candidate takes on the median case. Below 1, it is faster.
#[derive(Debug, Clone, Serialize)]
pub struct Latency {
    pub ratio: f64,
    /// With `high`, the 95% interval. A side is open after timeouts, or with fewer than 6 cases.
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub cases: u64,
    /// The cases in which a side only failed, short of any limit. Failing quickly is not being fast.
    pub left_out: u64,
    /// The cases whose median on a side is a timeout.
    pub censored: u64,
    pub comparable: bool,
    /// Why it is not comparable.
    pub reason: Option<&'static str>,
    /// Other work shared the machine during some of these requests.
    pub disturbed: bool,
    /// Against `max_slowdown`, where that was given.
    pub verdict: Option<Verdict>,
    /// All of it in words.
    pub text: String,
}

/// The most that each side held in the server's memory.
#[derive(Debug, Clone, Serialize)]
pub struct Memory {
    pub old_bytes: u64,
    pub new_bytes: u64,
    /// New over old.
    pub share: f64,
    pub text: String,
}

impl Latency {
    pub(super) fn of(trial: &Trial, found: Match, cases: &[Met]) -> Option<Self> {
        let view = trial.terms.view;
        let servers = trial.old.server(found.old).zip(trial.new.server(found.new))?;
        let timings = |requests: &[&Request]| -> Vec<Timing> {
            requests
                .iter()
                .filter(|request| request.took_its_time(view))
                .filter_map(|request| request.timing(view))
                .collect()
        };
        let timed: Vec<_> = cases.iter().map(|met| (timings(met.old), timings(met.new))).collect();
        let LatencyRatio { cases: counted, ratio, low, high, censored } =
            latency_ratio(timed.iter().map(|(old, new)| (&old[..], &new[..])))?;
        let reason = incomparable(servers, std::ptr::eq(trial.old, trial.new));
        let disturbed = cases.iter().any(|met| {
            met.old.iter().any(|request| trial.old.was_disturbed(request))
                || met.new.iter().any(|request| trial.new.was_disturbed(request))
        });
        let verdict = trial.terms.max_slowdown.map(|limit| match (low, high) {
            _ if reason.is_some() => Verdict::Inconclusive,
            (Some(low), _) if low > limit && !disturbed => Verdict::Regression,
            (_, Some(high)) if high <= limit => Verdict::Pass,
            _ => Verdict::Inconclusive,
        });
        let left_out = cases.len() as u64 - counted;
        let interval = match [low, high].map(|end| end.map(|end| decimal(end, 2))) {
            [Some(low), Some(high)] => format!("{low} to {high}"),
            [Some(low), None] => format!("at least {low}"),
            [None, Some(high)] => format!("at most {high}"),
            [None, None] => "no interval".to_owned(),
        };
        let parts = [
            Some(format!("{} times as long ({interval}) on {}", decimal(ratio, 2), count(counted, "case"))),
            (left_out > 0).then(|| format!(", without {left_out} that a side failed")),
            disturbed.then(|| ", with other work on the machine".to_owned()),
            reason.map(|reason| format!("; not comparable: {reason}")),
        ];
        let (comparable, text) = (reason.is_none(), parts.into_iter().flatten().collect());
        Some(Self {
            ratio,
            low,
            high,
            cases: counted,
            left_out,
            censored,
            comparable,
            reason,
            disturbed,
            verdict,
            text,
        })
    }

    /// The verdict on a limit that was asked for, and why it is inconclusive if it is.
    pub(super) fn gate(latency: Option<&Self>) -> (Verdict, Option<String>) {
        let why = match latency {
            Some(Self { verdict: Some(verdict @ (Verdict::Pass | Verdict::Regression)), .. }) => {
                return (*verdict, None);
            }
            Some(Self { reason: Some(reason), .. }) => format!("latency is not comparable, as {reason}"),
            Some(Self { disturbed: true, .. }) => {
                "other work shared the machine while latency was measured".to_owned()
            }
            Some(_) => "the interval of the latency ratio holds the limit".to_owned(),
            None => "latency was not measured on both sides".to_owned(),
        };
        (Verdict::Inconclusive, Some(why))
    }
}

/// One server within one run is the same machine, whether or not it could be seen.
fn incomparable((old, new): (&ServerSpec, &ServerSpec), same_run: bool) -> Option<&'static str> {
    let caches = [old, new].map(ServerSpec::prompt_cache);
    let machine = |server: &ServerSpec| {
        let Hardware { cpu, cores, gpu, gpu_memory_mib, .. } = server.hardware()?.clone();
        Some((cpu?, cores, gpu, gpu_memory_mib))
    };
    match machine(old).zip(machine(new)) {
        _ if same_run && old == new => None,
        _ if old.concurrency != new.concurrency => Some("the concurrency differs"),
        _ if caches[0] != caches[1] => Some("the servers cache prompts differently"),
        _ if caches[0].is_none_or(|cache| cache == PromptCache::Unknown) => {
            Some("the prompt cache is not known")
        }
        None => Some("the hardware is not known to be the same"),
        Some((old, new)) => (old != new).then_some("the hardware differs"),
    }
}

impl Memory {
    pub(super) fn of(old: Option<u64>, new: Option<u64>) -> Option<Self> {
        let (old_bytes, new_bytes) = old.zip(new)?;
        let share = new_bytes as f64 / old_bytes as f64;
        let [old, new] = [old_bytes, new_bytes].map(|size| bytes(size as f64));
        Some(Self {
            old_bytes,
            new_bytes,
            share,
            text: format!("{new} against {old} ({:.0}%)", share * 100.0),
        })
    }
}
