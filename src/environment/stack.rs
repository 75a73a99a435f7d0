//! The live stack: observing it, holding it against a manifest, and checking that it stays the same.

use std::cell::OnceCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::connect::connect;
use super::gpu::{Gpus, Nvidia};
use super::weights::Weights;
use super::{
    Candidate, CpuWatch, Difference, GpuWatch, Hardware, Manifest, ServerFacts, ServerSpec,
    candidate_differences, process, server_differences,
};
use crate::error::{Error, ErrorKind, Result};
use crate::server::{Managed, ModelFacts, Server, Think};

/// Whether to read the weights, where they are on this machine, or to take the server's word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hashing {
    Read,
    Skip,
}

pub struct Stack {
    /// The stack as it was last observed.
    pub manifest: Manifest,
    /// What differs from the frozen manifest without being drift.
    pub tolerated: Vec<Difference>,
    /// By candidate. Those that name the same server share one.
    servers: Vec<Rc<dyn Server>>,
    weights: Weights,
    gpus: OnceCell<Option<Arc<Nvidia>>>,
}

impl Stack {
    /// Clients for the manifest's servers. Nothing is observed or started, and URLs lose their credentials.
    pub fn unobserved(chosen: Manifest) -> Result<Self> {
        let mut manifest = chosen.clone();
        if chosen.candidates.iter().all(|candidate| candidate.server.is_some()) {
            manifest.server = ServerSpec::default();
        }
        let mut servers: Vec<Rc<dyn Server>> = Vec::new();
        for (index, candidate) in chosen.candidates.iter().enumerate() {
            let mut spec = chosen.server_of(candidate).clone();
            let twin = chosen.candidates[..index].iter().position(|other| *chosen.server_of(other) == spec);
            let server = connect(&mut spec, candidate)?;
            servers.push(twin.map_or(server, |twin| Rc::clone(&servers[twin])));
            *manifest.server_at_mut(index) = spec;
        }
        Ok(Self {
            manifest,
            tolerated: Vec::new(),
            servers,
            weights: Weights::default(),
            gpus: OnceCell::new(),
        })
    }

    /// Keeps what the user chose, and renews what is observed.
    pub async fn freeze(chosen: Manifest, hashing: Hashing) -> Result<Self> {
        let mut stack = Self::unobserved(chosen)?;
        stack.hash_binaries()?;
        stack.observe(&stack.all(), hashing, |missing| missing).await?;
        stack.settle()?;
        Ok(stack)
    }

    /// As much of a freeze as can be had without starting a server or reading weights.
    pub async fn preview(chosen: Manifest) -> Result<Self> {
        let mut stack = Self::unobserved(chosen)?;
        let mut running = stack.all();
        running.retain(|&index| stack.server(index).managed().is_none());
        stack.observe(&running, Hashing::Skip, |missing| missing).await?;
        stack.settle()?;
        Ok(stack)
    }

    /// Fails with [`ErrorKind::Drift`] when the live stack is not the frozen one, which `source` names.
    pub async fn verify(frozen: &Manifest, source: &str, remedy: &str) -> Result<Self> {
        let is_frozen = |candidate: &Candidate| {
            candidate.observed.is_some() && frozen.server_of(candidate).observed.is_some()
        };
        if !frozen.candidates.iter().all(is_frozen) {
            return Err(Error::input(format!("{source} is not frozen: an `observed` table is missing"))
                .help(format!("freeze it: jsonassay freeze {source} --like {source}")));
        }
        let headline = format!("the stack differs from {source}");
        let refuse =
            |found: &[Difference]| refuse_drift(&headline, found).map_err(|error| error.help(remedy));
        let mut stack = Self::unobserved(frozen.clone())?;
        // A binary that is not the frozen one is never started.
        stack.hash_binaries().map_err(|missing| missing_part(&headline, missing))?;
        refuse(&stack.differences_from(frozen))?;
        stack.observe(&stack.all(), Hashing::Read, |missing| missing_part(&headline, missing)).await?;
        stack.tolerated = stack.differences_from(frozen);
        refuse(&stack.tolerated)?;
        stack.settle().map_err(|error| error.at(source))?;
        Ok(stack)
    }

    pub fn server(&self, candidate: usize) -> &dyn Server {
        &*self.servers[candidate]
    }

    pub fn server_spec(&self, candidate: usize) -> &ServerSpec {
        self.manifest.server_of(&self.manifest.candidates[candidate])
    }

    /// The first candidate on the same server as this one.
    pub fn first_on_server(&self, candidate: usize) -> usize {
        let is_same = |server| Rc::ptr_eq(server, &self.servers[candidate]);
        self.servers.iter().position(is_same).unwrap_or(candidate)
    }

    /// Gives each managed server a new log file in `folder`, which begins with the server's name.
    pub fn keep_logs(&self, folder: &Path) -> Result<()> {
        for index in self.all().into_iter().filter(|&index| self.first_on_server(index) == index) {
            let Some(managed) = self.server(index).managed() else { continue };
            let mut names = (1_u32..).map(|number| folder.join(format!("server-{number}.log")));
            let log = names.find(|log| log.symlink_metadata().is_err()).expect("some number is free");
            let heading = format!("# {}\n", self.server_spec(index).address());
            std::fs::write(&log, heading).map_err(|cause| Error::cannot_write(&log, &cause))?;
            managed.log_to(&log);
        }
        Ok(())
    }

    /// Starts to measure other processes' load, if the candidate's server runs on this machine.
    pub fn watch_cpu(&self, candidate: usize) -> Option<CpuWatch> {
        CpuWatch::start(self.process(candidate)?)
    }

    /// Starts to sample the GPUs, if there are any and the candidate's server runs on this machine.
    pub fn watch_gpu(&self, candidate: usize) -> Option<GpuWatch> {
        let (gpus, server) = (self.gpus_of(candidate)?, self.process(candidate)?);
        Some(GpuWatch::start(gpus, Box::new(move |id| process::owner(server, id))))
    }

    /// Whether something works on a GPU that the candidate's server may need.
    pub fn gpu_is_busy(&self, candidate: usize) -> bool {
        self.gpus_of(candidate).is_some_and(|gpus| !gpus.are_idle())
    }

    fn gpus_of(&self, candidate: usize) -> Option<Arc<Nvidia>> {
        self.server_spec(candidate).hardware().and_then(|_| self.gpus())
    }

    fn gpus(&self) -> Option<Arc<Nvidia>> {
        self.gpus.get_or_init(|| Nvidia::load().map(Arc::new)).clone()
    }

    fn process(&self, candidate: usize) -> Option<u32> {
        self.server_spec(candidate).hardware()?;
        process::find(self.server(candidate))
    }

    /// Checks that a candidate and its server are as they were observed, by the server's own digests.
    pub async fn recheck(&self, index: usize) -> Result<()> {
        const HEADLINE: &str = "the stack changed during the run";
        let (server, spec, candidate) =
            (self.server(index), self.server_spec(index), &self.manifest.candidates[index]);
        let (version, software) = (server.version().await?, server.dialect());
        let facts = ServerFacts { version, software, ..spec.observed.clone().unwrap_or_default() };
        let info = server.inspect(&candidate.model).await.map_err(|error| missing_part(HEADLINE, error))?;
        let was_hashed = candidate.observed.as_ref().is_some_and(|facts| facts.weights_hashed);
        let model = match info.facts.weights_sha256 {
            None if was_hashed => self.weights.attest(server, &candidate.model, info)?,
            _ => info.facts,
        };
        let mut differences = server_differences(spec, &ServerSpec { observed: Some(facts), ..spec.clone() });
        differences.extend(candidate_differences(
            candidate,
            &Candidate { observed: Some(model), ..candidate.clone() },
        ));
        // Any change of digest reloads the model under a running measurement.
        differences.iter_mut().for_each(|difference| difference.drift = true);
        refuse_drift(HEADLINE, &differences)
    }

    fn all(&self) -> Vec<usize> {
        (0..self.servers.len()).collect()
    }

    fn differences_from(&self, frozen: &Manifest) -> Vec<Difference> {
        let mut differences = Vec::new();
        for (index, (old, new)) in frozen.candidates.iter().zip(&self.manifest.candidates).enumerate() {
            if self.first_on_server(index) == index {
                let owner = if new.server.is_some() { format!("{} ", new.name) } else { String::new() };
                let found = server_differences(frozen.server_of(old), self.server_spec(index)).into_iter();
                differences.extend(found.map(|one| Difference { field: owner.clone() + &one.field, ..one }));
            }
            differences.extend(candidate_differences(old, new));
        }
        differences
    }

    fn hash_binaries(&mut self) -> Result<()> {
        for index in self.all() {
            let hash = self.server(index).managed().map(Managed::binary_sha256).transpose()?;
            self.manifest.server_at_mut(index).observed.get_or_insert_default().binary_sha256 = hash;
        }
        Ok(())
    }

    async fn observe(
        &mut self,
        candidates: &[usize],
        hashing: Hashing,
        on_missing: impl Fn(Error) -> Error,
    ) -> Result<()> {
        // Everything that is quick to find comes before the first blob is read.
        let mut infos = Vec::new();
        for &index in candidates {
            let (server, first) = (Rc::clone(&self.servers[index]), self.first_on_server(index));
            let mut facts = self.server_spec(first).observed.clone().unwrap_or_default();
            if first == index {
                facts.version = server.version().await.map_err(&on_missing)?;
                (facts.software, facts.prompt_cache) = (server.dialect(), Some(server.prompt_cache()));
                facts.hardware = process::find(&*server).map(|_| Hardware::observe(self.gpus().as_deref()));
            }
            self.manifest.server_at_mut(index).observed = Some(facts);
            let candidate = &self.manifest.candidates[index];
            server
                .check_options(&candidate.options)
                .map_err(|error| error.at(format!("candidate `{}`", candidate.name)))?;
            infos.push(server.inspect(&candidate.model).await.map_err(&on_missing)?);
        }
        for (&index, info) in candidates.iter().zip(infos) {
            let candidate = &mut self.manifest.candidates[index];
            candidate.observed = Some(match hashing {
                Hashing::Read => self.weights.attest(&*self.servers[index], &candidate.model, info)?,
                Hashing::Skip => info.facts,
            });
        }
        Ok(())
    }

    /// Writes out each candidate's defaults, and refuses settings that its model cannot honour.
    fn settle(&mut self) -> Result<()> {
        for candidate in &mut self.manifest.candidates {
            let settings = candidate.settings();
            let ModelFacts { context_limit, context_fixed, can_think, .. } =
                candidate.observed.clone().unwrap_or_default();
            let name = &candidate.name;
            if let Some(limit) = context_limit.filter(|&limit| limit < settings.context) {
                let holder = if context_fixed { "server" } else { "model" };
                return Err(Error::input(format!(
                    "the candidate `{name}` asks for a context of {} tokens, and its {holder} has {limit}",
                    settings.context
                ))
                .help(format!("set context={limit} or less")));
            }
            if can_think == Some(false) && settings.think.as_ref().is_some_and(Think::is_on) {
                return Err(Error::input(format!(
                    "the candidate `{name}` asks for thinking, which its model cannot do on this server"
                ))
                .help("remove `think`, or set it to false"));
            }
            if !context_fixed {
                candidate.context = Some(settings.context);
            }
            (candidate.max_tokens, candidate.think) = (Some(settings.max_tokens), settings.think);
        }
        Ok(())
    }
}

/// A model or binary that a manifest names and that is gone is drift, and not a typing error.
fn missing_part(headline: &str, error: Error) -> Error {
    match error.kind {
        ErrorKind::Input => Error { help: error.help, ..Error::drift(headline).detail(error.message) },
        _ => error,
    }
}

fn refuse_drift(headline: &str, differences: &[Difference]) -> Result<()> {
    let drifted: Vec<&Difference> = differences.iter().filter(|difference| difference.drift).collect();
    let Some(width) = drifted.iter().map(|difference| difference.field.chars().count()).max() else {
        return Ok(());
    };
    Err(drifted.iter().fold(Error::drift(headline), |error, Difference { field, old, new, .. }| {
        error.detail(format!("{field:width$}   frozen {old}, found {new}"))
    }))
}
