//! Doubts about the timings: what else went on during the visits, and what the servers cache.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Doubts;
use crate::analysis::{Judged, Request};
use crate::environment::GpuUse;
use crate::record::{Event, VisitEnd};
use crate::server::{PromptCache, Resident};
use crate::words::{count, some_of};

/// Every request reports some load time. One beyond this, and beyond half of a real load, was a load.
const LEAST_LOAD_US: u64 = 500_000;

#[derive(Default)]
struct Visits<'a> {
    /// The time of each visit's first load.
    loads: HashMap<u32, u64>,
    /// Each candidate's shares on the GPU, in percent.
    placements: BTreeMap<&'a str, BTreeSet<u64>>,
    ends: Vec<(&'a str, &'a VisitEnd)>,
}

pub(super) fn about_the_visits(doubts: &mut Doubts, judged: &Judged) {
    let (mut visits, mut candidate) = (Visits::default(), "");
    for logged in &judged.events {
        let placed = match &logged.event {
            Event::VisitStarted(start) => {
                candidate = &start.candidate;
                continue;
            }
            Event::Loaded { visit, load_us, resident } => {
                visits.loads.entry(*visit).or_insert(*load_us);
                resident
            }
            Event::VisitEnded(end) => {
                visits.ends.push((candidate, end));
                &end.moved_to
            }
            _ => continue,
        };
        visits.placements.entry(candidate).or_default().extend(placed.iter().map(Resident::gpu_percent));
    }
    about_company(doubts, judged, &visits);
    about_the_gpu(doubts, &visits);
    about_placement(doubts, &visits);
    about_loads(doubts, judged, &visits);
    about_caches(doubts, judged);
}

fn about_company(doubts: &mut Doubts, judged: &Judged, visits: &Visits) {
    let models: BTreeSet<&String> = visits.ends.iter().flat_map(|(_, end)| &end.other_models).collect();
    if !models.is_empty() {
        let names = some_of(&Vec::from_iter(models));
        doubts.add(
            "interference",
            format!("Other models were loaded, which may disturb the timings: {names}."),
        );
    }
    let busy = visits.ends.iter().filter_map(|(name, end)| end.busy_cores(judged.run.plan.server_of(name)?));
    if let Some(most) = busy.clone().reduce(f64::max) {
        let visits = count(busy.count(), "visit");
        doubts.add(
            "interference",
            format!(
                "Other processes kept up to {most:.1} cores busy in {visits}, which may disturb the timings."
            ),
        );
    }
}

fn about_the_gpu(doubts: &mut Doubts, visits: &Visits) {
    let those = |wanted: fn(&GpuUse) -> bool| -> Vec<&GpuUse> {
        visits.ends.iter().filter_map(|(_, end)| end.gpu.as_ref()).filter(|used| wanted(used)).collect()
    };
    let (shared, slowed) = (those(GpuUse::was_shared), those(GpuUse::was_slowed));
    if !shared.is_empty() {
        let names: BTreeSet<&String> =
            shared.iter().flat_map(|used| &used.other_processes).flatten().collect();
        let (visits, names) = (count(shared.len(), "visit"), some_of(&Vec::from_iter(names)));
        doubts.add(
            "interference",
            format!(
                "Other processes used the GPU in {visits} ({names}), which may disturb the timings. \
                 The energy figures leave those visits out."
            ),
        );
    }
    if !slowed.is_empty() {
        let reasons: BTreeSet<_> = slowed.iter().flat_map(|used| &used.throttled).collect();
        let reasons = some_of(&Vec::from_iter(reasons.iter().map(|reason| reason.as_str())));
        let hottest = slowed.iter().filter_map(|used| used.peak_temperature_c).max();
        let heat = hottest.map_or_default(|degrees| format!(", at up to {degrees} °C"));
        let visits = count(slowed.len(), "visit");
        doubts.add(
            "throttling",
            format!("The GPU was throttled in {visits} ({reasons}{heat}), which slows the timings."),
        );
    }
}

fn about_placement(doubts: &mut Doubts, visits: &Visits) {
    for (name, shares) in &visits.placements {
        let message = match (shares.first(), shares.last()) {
            (Some(least), Some(most)) if least != most => format!(
                "The placement of {name} changed, between {least}% and {most}% on the GPU. Its timings mix both."
            ),
            (Some(share @ 1..100), _) => {
                format!("Only {share}% of {name} was on the GPU. The rest ran on the CPU.")
            }
            _ => continue,
        };
        doubts.add("placement", message);
    }
}

fn about_loads(doubts: &mut Doubts, judged: &Judged, visits: &Visits) {
    let paid_for_a_load = |request: &&Request| {
        let real_load = request.visit.and_then(|visit| visits.loads.get(&visit)).copied().unwrap_or(0);
        !request.cold
            && request.first().load_us.is_some_and(|load| u64::from(load) > LEAST_LOAD_US.max(real_load / 2))
    };
    let waited = judged.requests.iter().filter(paid_for_a_load).count();
    if waited > 0 {
        doubts.add(
            "interference",
            format!("The latency of {} includes a wait for the model to load.", count(waited, "request")),
        );
    }
}

fn about_caches(doubts: &mut Doubts, judged: &Judged) {
    let plan = &judged.run.plan;
    let with = |wanted: &[PromptCache]| {
        let has = |name: &&String| {
            plan.server_of(name)
                .and_then(|server| server.prompt_cache())
                .is_some_and(|cache| wanted.contains(&cache))
        };
        Some(some_of(&Vec::from_iter(plan.candidates.iter().filter(has)))).filter(|names| !names.is_empty())
    };
    if let Some(names) = with(&[PromptCache::Unknown]) {
        doubts.add(
            "prompt_cache",
            format!(
                "The server of {names} may remember earlier prompts, and cannot be told to forget them. \
                 A case that is asked again may look faster than it would be in production."
            ),
        );
    }
    let reusing = with(&[PromptCache::Latest, PromptCache::UntilUnload]);
    if let Some((off, on)) = with(&[PromptCache::Off]).zip(reusing) {
        doubts.add(
            "prompt_cache",
            format!(
                "Latency is not comparable: the instructions were read afresh for each request of {off}, \
                 and came from the cache for {on}."
            ),
        );
    }
}
