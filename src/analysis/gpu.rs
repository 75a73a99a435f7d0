//! A group's use of the GPU, and what a correct record cost in energy.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{Judged, Request};
use crate::record::{Event, VisitEnd};
use crate::suite::{Metric, Mode, View};

/// Over the group's visits. What was not measured is `None`.
#[derive(Debug, Clone, Serialize)]
pub struct GpuSummary {
    pub visits: usize,
    pub peak_memory_mib: Option<u64>,
    pub peak_temperature_c: Option<u32>,
    /// Only of the visits in which nothing else used the GPU.
    pub energy: Option<Energy>,
}

/// The GPU's energy while requests with a key were in flight. Retries are paid for, so they count as correct too.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Energy {
    pub joules: f64,
    pub requests: usize,
    pub correct: usize,
    pub joules_per_correct: Option<f64>,
}

impl GpuSummary {
    pub(super) fn new(judged: &Judged, mode: Mode, requests: &[&Request]) -> Option<Self> {
        let ends = judged.events.iter().filter_map(|logged| match &logged.event {
            Event::VisitEnded(end) if end.gpu.is_some() => Some((end.visit, end)),
            _ => None,
        });
        let ends: HashMap<u32, &VisitEnd> = ends.collect();
        let own: BTreeMap<u32, &VisitEnd> = requests
            .iter()
            .filter_map(|request| Some((request.visit?, *ends.get(&request.visit?)?)))
            .collect();
        let uses = || own.values().filter_map(|end| end.gpu.as_ref());
        (!own.is_empty()).then(|| Self {
            visits: own.len(),
            peak_memory_mib: uses().filter_map(|used| used.peak_memory_mib).max(),
            peak_temperature_c: uses().filter_map(|used| used.peak_temperature_c).max(),
            energy: Energy::new(judged, mode, requests, &own),
        })
    }
}

impl Energy {
    /// The splits share a visit, so its energy is shared out by the time of their requests.
    fn new(
        judged: &Judged,
        mode: Mode,
        requests: &[&Request],
        ends: &BTreeMap<u32, &VisitEnd>,
    ) -> Option<Self> {
        let micros =
            |request: &Request| request.timing(View::Final).map_or(0.0, |timing| timing.micros as f64);
        let mut visit_micros: HashMap<Option<u32>, f64> = HashMap::new();
        for request in judged.requests.iter().filter(|request| request.mode == mode) {
            *visit_micros.entry(request.visit).or_default() += micros(request);
        }
        let mut energy = Self::default();
        for request in requests.iter().filter(|request| judged.applies(Metric::Semantic, request.case)) {
            if let Some(spent_mj) = request.visit.and_then(|visit| ends.get(&visit)?.own_energy_mj(mode)) {
                energy.joules +=
                    spent_mj as f64 / 1000.0 * micros(request) / visit_micros[&request.visit].max(1.0);
                energy.requests += 1;
                energy.correct += usize::from(request.views.r#final.counts(Metric::Semantic));
            }
        }
        energy.joules_per_correct = (energy.correct > 0).then(|| energy.joules / energy.correct as f64);
        (energy.requests > 0).then_some(energy)
    }
}
