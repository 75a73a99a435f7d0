//! A visit: check the stack, load, warm up and measure each mode, check again, unload.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::backlog::Pending;
use super::batch::{Batch, Setback};
use super::readiness::Preparation;
use super::schedule::Visit;
use super::{Progress, Runner};
use crate::environment::{CpuWatch, GpuWatch};
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Event, VisitEnd, VisitStart};
use crate::server::{PromptCache, Resident};
use crate::suite::Mode;

const WATCH_INTERVAL: Duration = Duration::from_secs(3);
/// For each step of tidying up after a stop.
const HASTE: Duration = Duration::from_secs(2);
/// A server that keeps old prompts has room for fewer than this.
const MOST_CACHED_PROMPTS: usize = 1024;

/// The visit under way, kept outside its future so that it can be closed however that ends.
pub(super) struct OpenVisit {
    candidate: usize,
    pub needs_canary: bool,
    pub resident: Option<Resident>,
    pub cpu: Option<CpuWatch>,
    cpu_laps: Vec<f64>,
    gpu: Option<GpuWatch>,
    end: VisitEnd,
}

impl OpenVisit {
    pub fn number(&self) -> u32 {
        self.end.visit
    }
}

impl Runner<'_> {
    pub(super) async fn visit(&self, visit: &Visit) -> Result<()> {
        let (plan, candidate) = (self.script.plan, visit.candidate);
        let pending = |mode| {
            let mut backlog = self.backlog.borrow_mut();
            visit
                .cases
                .iter()
                .filter_map(|&case| backlog.take(visit.request(plan, mode, case), case))
                .collect()
        };
        let mut queues: Vec<(Mode, VecDeque<Pending>)> =
            visit.modes.iter().map(|&mode| (mode, pending(mode))).collect();
        queues.retain(|(_, queue)| !queue.is_empty());
        if queues.is_empty() {
            return Ok(());
        }
        let _turn = self.take_turn(candidate).await?;
        self.wait_until_idle(candidate).await?;

        let number = self.backlog.borrow_mut().next_visit();
        let start = VisitStart { visit: number, candidate: plan.candidates[candidate].clone() };
        self.journal.note(Event::VisitStarted(start)).await?;
        let end = VisitEnd { visit: number, ..VisitEnd::default() };
        let needs_canary = queues.iter().any(|(mode, _)| *mode == Mode::Constrained)
            && !self.backlog.borrow().has_canary.contains(&plan.candidates[candidate]);
        let gpu = self.script.stack.watch_gpu(candidate);
        self.open_visit.replace(Some(OpenVisit {
            candidate,
            needs_canary,
            resident: None,
            cpu: None,
            cpu_laps: Vec::new(),
            gpu,
            end,
        }));
        tokio::select! {
            measured = self.measure(visit, number, queues) => measured?,
            drift = self.watch(candidate) => return Err(drift),
        }
        self.patiently(candidate, async || self.script.stack.recheck(candidate).await).await?;
        self.look_around(candidate).await;
        self.end_visit().await?;
        self.patiently(candidate, async || self.unload(candidate).await).await
    }

    async fn measure(
        &self,
        visit: &Visit,
        number: u32,
        queues: Vec<(Mode, VecDeque<Pending>)>,
    ) -> Result<()> {
        let (script, candidate) = (&self.script, visit.candidate);
        let slots = script.stack.server_spec(candidate).concurrency as usize;
        let server = script.stack.server(candidate);
        let keeps_old_prompts = server.prompt_cache() == PromptCache::UntilUnload;
        // With one slot that holds one prompt, a warm-up evicts it. Anywhere else only an unload is sure to.
        let warm_up_evicts =
            !keeps_old_prompts && slots == 1 && script.plan.protocol.warmup > 0 && !visit.cold;
        let flush =
            if warm_up_evicts || !server.can_unload() { Preparation::WarmUp } else { Preparation::Reload };
        let cache_size = match server.prompt_cache() {
            PromptCache::Off => 0,
            PromptCache::Latest | PromptCache::Unknown => slots,
            PromptCache::UntilUnload => MOST_CACHED_PROMPTS,
        };

        let mut needed = Some(Preparation::Reload);
        for (mode, queue) in queues {
            let batch = Batch {
                candidate,
                visit: number,
                queue: RefCell::new(queue),
                cached: RefCell::default(),
                cache_size,
            };
            let warm_up_mode = Cell::new(mode);
            while let Some(first_case) = { batch.queue.borrow().front().map(|pending| pending.case) } {
                if let Some(preparation) = needed {
                    self.prepare(visit, &warm_up_mode, first_case, preparation).await?;
                    if preparation != Preparation::Load {
                        batch.cached.borrow_mut().clear();
                    }
                    let name = &script.plan.candidates[candidate];
                    (self.progress)(Progress::Measuring {
                        candidate: name,
                        mode,
                        repeat: visit.repeat,
                        cold: visit.cold,
                    });
                }
                self.charge(Some(mode));
                let setback = self.drain(&batch).await?;
                self.charge(None);
                self.end_lap();
                needed = setback.map(|setback| match setback {
                    Setback::Failure => Preparation::Load,
                    Setback::Outage => Preparation::Reload,
                    Setback::SamePrompt => flush,
                });
            }
            let reload = needed.is_some() || flush == Preparation::Reload;
            needed = Some(if reload { Preparation::Reload } else { Preparation::WarmUp });
        }
        Ok(())
    }

    /// Charges the GPU's energy from now on to a mode, or to none.
    fn charge(&self, mode: Option<Mode>) {
        if let Some(OpenVisit { gpu: Some(watch), .. }) = &*self.open_visit.borrow() {
            watch.charge(mode);
        }
    }

    fn end_lap(&self) {
        if let Some(open) = &mut *self.open_visit.borrow_mut() {
            open.cpu_laps.extend(open.cpu.as_mut().and_then(CpuWatch::lap));
        }
    }

    /// Looks around while requests are timed, and returns only if the candidate's name is pointed elsewhere.
    async fn watch(&self, candidate: usize) -> Error {
        let (stack, frozen) = (self.script.stack, &self.script.stack.manifest.candidates[candidate]);
        let digest = frozen.observed.as_ref().and_then(|facts| facts.manifest_digest.clone());
        loop {
            sleep(WATCH_INTERVAL).await;
            self.end_lap();
            self.look_around(candidate).await;
            if stack.server(candidate).digest(&frozen.model).await.is_ok_and(|now| now != digest) {
                let named =
                    stack.recheck(candidate).await.err().filter(|error| error.kind == ErrorKind::Drift);
                return named.unwrap_or_else(|| {
                    Error::drift(format!("`{}` pointed to another model for a moment", frozen.model))
                });
            }
        }
    }

    /// Notes the other models in memory, and a change in the candidate's placement.
    pub(super) async fn look_around(&self, candidate: usize) {
        let residents = self.script.stack.server(candidate).residents().await.unwrap_or_default();
        let mut open = self.open_visit.borrow_mut();
        let Some(OpenVisit { resident: Some(own), end, .. }) = open.as_mut() else { return };
        for resident in residents {
            if resident.name != own.name && !end.other_models.contains(&resident.name) {
                end.other_models.push(resident.name);
            } else if resident.name == own.name && resident.gpu_percent() != own.gpu_percent() {
                end.moved_to = Some(resident);
            }
        }
    }

    async fn end_visit(&self) -> Result<()> {
        self.end_lap();
        let Some(OpenVisit { resident, cpu_laps, gpu, end, .. }) = self.open_visit.take() else {
            return Ok(());
        };
        let gpu = gpu.and_then(|watch| watch.finish(resident.is_some_and(|resident| resident.gpu_bytes > 0)));
        let other_cores = CpuWatch::burst(cpu_laps);
        self.journal.note(Event::VisitEnded(VisitEnd { other_cores, gpu, ..end })).await
    }

    /// Closes a visit that was cut short, as far as the server and the disk allow. Only drift is an error.
    pub(super) async fn close_hastily(&self) -> Result<()> {
        let Some(candidate) = self.open_visit.borrow().as_ref().map(|open| open.candidate) else {
            return Ok(());
        };
        if let Ok(Err(error)) = timeout(HASTE, self.script.stack.recheck(candidate)).await
            && error.kind == ErrorKind::Drift
        {
            return Err(error);
        }
        _ = self.end_visit().await;
        _ = timeout(HASTE, self.unload(candidate)).await;
        Ok(())
    }

    pub(super) async fn unload_hastily(&self, visit: Option<&OpenVisit>) {
        if let Some(visit) = visit {
            _ = timeout(HASTE, self.unload(visit.candidate)).await;
        }
    }
}
