//! The live stack: observing it, holding it against a manifest, and checking that it stays the same.

use std::collections::HashSet;
use std::rc::Rc;

use super::{
    Candidate, CpuWatch, Difference, Hardware, Manifest, ServerFacts, ServerSpec, candidate_differences,
    process, server_differences,
};
use crate::digest::sha256_of_file;
use crate::error::{Error, ErrorKind, Result};
use crate::server::{self, Endpoint, ModelFacts, Server, Think};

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
    server: Rc<dyn Server>,
    /// The weights that were hashed, so that each is read once.
    hashed: HashSet<String>,
}

impl Stack {
    /// A client for the manifest's server. Nothing is observed, and the URL loses its credentials.
    pub fn unobserved(mut manifest: Manifest) -> Result<Self> {
        let server = server::client(manifest.server.kind, Endpoint::parse(&manifest.server.url)?)?;
        manifest.server.url = server.endpoint().to_string();
        Ok(Self { manifest, tolerated: Vec::new(), server, hashed: HashSet::new() })
    }

    /// Keeps what the user chose, and renews what is observed.
    pub async fn freeze(chosen: Manifest, hashing: Hashing) -> Result<Self> {
        let mut stack = Self::unobserved(chosen)?;
        stack.observe(hashing, |missing| missing).await?;
        stack.settle()?;
        Ok(stack)
    }

    /// Fails with [`ErrorKind::Drift`] when the live stack is not the frozen one, which `source` names.
    pub async fn verify(frozen: &Manifest, source: &str, remedy: &str) -> Result<Self> {
        if frozen.server.observed.is_none()
            || frozen.candidates.iter().any(|candidate| candidate.observed.is_none())
        {
            return Err(Error::input(format!("{source} is not frozen: an `observed` table is missing"))
                .help(format!("freeze it: jsonassay freeze {source} --like {source}")));
        }
        let headline = format!("the stack differs from {source}");
        let mut stack = Self::unobserved(frozen.clone())?;
        stack.observe(Hashing::Read, |missing| missing_model(&headline, missing)).await?;
        let pairs = frozen.candidates.iter().zip(&stack.manifest.candidates);
        let mut differences = server_differences(&frozen.server, &stack.manifest.server);
        differences.extend(pairs.flat_map(|(old, new)| candidate_differences(old, new)));
        refuse_drift(&headline, &differences).map_err(|error| error.help(remedy))?;
        stack.tolerated = differences;
        stack.settle().map_err(|error| error.at(source))?;
        Ok(stack)
    }

    pub fn server(&self, _candidate: usize) -> &dyn Server {
        &*self.server
    }

    pub fn server_spec(&self, _candidate: usize) -> &ServerSpec {
        &self.manifest.server
    }

    /// Starts to measure other processes' load, if the candidate's server runs on this machine.
    pub fn watch_cpu(&self, candidate: usize) -> Option<CpuWatch> {
        self.server_spec(candidate).hardware()?;
        CpuWatch::start(process::find(self.server(candidate))?)
    }

    /// Checks that a candidate and its server are as they were observed, by the server's own digests.
    pub async fn recheck(&self, index: usize) -> Result<()> {
        const HEADLINE: &str = "the stack changed during the run";
        let (server, spec, candidate) =
            (self.server(index), self.server_spec(index), &self.manifest.candidates[index]);
        let facts =
            ServerFacts { version: server.version().await?, ..spec.observed.clone().unwrap_or_default() };
        let info = server.inspect(&candidate.model).await.map_err(|error| missing_model(HEADLINE, error))?;
        let mut differences = server_differences(spec, &ServerSpec { observed: Some(facts), ..spec.clone() });
        differences.extend(candidate_differences(
            candidate,
            &Candidate { observed: Some(info.facts), ..candidate.clone() },
        ));
        // Any change of digest reloads the model under a running measurement.
        differences.iter_mut().for_each(|difference| difference.drift = true);
        refuse_drift(HEADLINE, &differences)
    }

    async fn observe(&mut self, hashing: Hashing, on_missing: impl Fn(Error) -> Error) -> Result<()> {
        let version = self.server.version().await?;
        let hardware = process::find(&*self.server).map(|_| Hardware::observe());
        self.manifest.server.observed =
            Some(ServerFacts { version, prompt_cache: Some(self.server.prompt_cache()), hardware });
        // Everything that is quick to find comes before the first blob is read.
        let mut infos = Vec::new();
        for (index, candidate) in self.manifest.candidates.iter().enumerate() {
            let server = self.server(index);
            server
                .check_options(&candidate.options)
                .map_err(|error| error.at(format!("candidate `{}`", candidate.name)))?;
            infos.push(server.inspect(&candidate.model).await.map_err(&on_missing)?);
        }
        for (candidate, mut info) in self.manifest.candidates.iter_mut().zip(infos) {
            if let (Hashing::Read, Some(path), Some(claimed)) =
                (hashing, &info.weights_path, &info.facts.weights_sha256)
            {
                if !self.hashed.contains(claimed)
                    && path.is_file()
                    && let Ok(actual) = sha256_of_file(path)
                {
                    if actual != *claimed {
                        return Err(Error::drift(format!(
                            "the weights of `{}` are damaged or were replaced",
                            candidate.model
                        ))
                        .detail(format!("weights   named {claimed}, found {actual}"))
                        .help(format!("delete {} and pull or create the model again", path.display())));
                    }
                    self.hashed.insert(actual);
                }
                info.facts.weights_hashed = self.hashed.contains(claimed);
            }
            candidate.observed = Some(info.facts);
        }
        Ok(())
    }

    /// Writes out each candidate's defaults, and refuses settings that its model cannot honour.
    fn settle(&mut self) -> Result<()> {
        for candidate in &mut self.manifest.candidates {
            let settings = candidate.settings();
            let ModelFacts { context_limit, can_think, .. } = candidate.observed.clone().unwrap_or_default();
            let name = &candidate.name;
            if let Some(limit) = context_limit.filter(|&limit| limit < settings.context) {
                return Err(Error::input(format!(
                    "the candidate `{name}` asks for a context of {} tokens, and its model has {limit}",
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
            (candidate.context, candidate.max_tokens) = (Some(settings.context), Some(settings.max_tokens));
            candidate.think = settings.think;
        }
        Ok(())
    }
}

/// A model that a manifest names and the server lacks is drift, and not a typing error.
fn missing_model(headline: &str, error: Error) -> Error {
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
