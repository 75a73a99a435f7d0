//! The latency of first attempts, along the run's clock.

use super::{Judged, Request};
use crate::suite::View;

/// A longer silence is a pause, such as the one before `resume`, and is cut to this.
const LONGEST_PAUSE_MS: f64 = 60_000.0;

#[derive(Debug, Clone, Copy)]
pub struct Moment<'a> {
    pub request: &'a Request,
    /// From the first request to this one's start.
    pub at_ms: f64,
    pub latency_ms: f64,
}

impl Judged<'_> {
    /// In the order of the run. It is empty for answers that were made elsewhere.
    pub fn timeline(&self) -> Vec<Moment<'_>> {
        let millis = |request: &Request, view| Some(request.timing(view)?.micros as f64 / 1000.0);
        let (mut moments, mut skipped, mut busy_until) = (Vec::new(), 0.0, None);
        for request in &self.requests {
            let (Some(started), Some(latency_ms)) =
                (request.first().started_ms, millis(request, View::First))
            else {
                continue;
            };
            let started = started.get() as f64;
            skipped += busy_until.map_or(started, |until: f64| (started - until - LONGEST_PAUSE_MS).max(0.0));
            busy_until = Some(started + millis(request, View::Final).unwrap_or(latency_ms));
            moments.push(Moment { request, at_ms: (started - skipped).max(0.0), latency_ms });
        }
        moments
    }
}
