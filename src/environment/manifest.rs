//! The manifest file. What the user chose stands apart from the `observed` tables.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::ServerSpec;
use crate::error::{Error, Result, suggest};
use crate::files::{parse_toml, read_text};
use crate::server::{Launch, ModelFacts, Options, ServerKind, Settings, Think};

const DEFAULT_CONTEXT: u32 = 8192;
const DEFAULT_MAX_TOKENS: u32 = 1024;
const DEFAULT_MAX_TOKENS_THINKING: u32 = 4096;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// For each candidate that has none of its own. Read it through [`Manifest::server_of`].
    #[serde(default, skip_serializing_if = "ServerSpec::is_default")]
    pub server: ServerSpec,
    pub candidates: Vec<Candidate>,
}

/// A model with its settings. Freezing writes out the defaults, so that they cannot move later.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Candidate {
    #[serde(default)]
    pub name: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub think: Option<Think>,
    /// One of the suite's prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<ModelFacts>,
    /// Stands in for the manifest's server, and takes nothing from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerSpec>,
}

impl Candidate {
    /// The settings with their defaults, which depend on the model.
    pub fn settings(&self) -> Settings {
        let facts = self.observed.as_ref();
        let limit = facts.and_then(|facts| facts.context_limit).unwrap_or(u32::MAX);
        let usual = if facts.is_some_and(|facts| facts.context_fixed) { limit } else { DEFAULT_CONTEXT };
        // A model that can think does so unless it is told otherwise.
        let can_think = facts.is_some_and(|facts| facts.can_think == Some(true));
        let think = self.think.clone().or(can_think.then_some(Think::Switch(true)));
        let thinks = think.as_ref().is_some_and(Think::is_on);
        Settings {
            model: self.model.clone(),
            context: self.context.unwrap_or(usual.min(limit)),
            max_tokens: self.max_tokens.unwrap_or(if thinks {
                DEFAULT_MAX_TOKENS_THINKING
            } else {
                DEFAULT_MAX_TOKENS
            }),
            think,
            options: self.options.clone(),
        }
    }
}

impl Manifest {
    /// Checks what the user chose, and names each unnamed candidate after its model.
    pub fn new(server: ServerSpec, mut candidates: Vec<Candidate>) -> Result<Self> {
        server.check()?;
        if candidates.is_empty() {
            return Err(
                Error::input("there is no candidate").help("add a [[candidates]] table with a `model`")
            );
        }
        let mut names = HashSet::new();
        for candidate in &mut candidates {
            if candidate.name.is_empty() {
                candidate.name.clone_from(&candidate.model);
            }
            let name = &candidate.name;
            if candidate.context == Some(0) || candidate.max_tokens == Some(0) {
                return Err(Error::input(format!(
                    "the candidate `{name}` has a `context` or `max_tokens` of 0"
                ))
                .help("give a positive number of tokens, or leave the setting out"));
            }
            if let Some(own) = &candidate.server {
                own.check().map_err(|error| error.at(format!("candidate `{name}`")))?;
            }
            if !names.insert(name.clone()) {
                return Err(Error::input(format!("two candidates are named `{name}`"))
                    .help(format!("give each a name of its own, as in --model second={}", candidate.model)));
            }
        }
        Ok(Self { server, candidates })
    }

    pub fn read(path: &Path) -> Result<Self> {
        let file = path.display().to_string();
        let Self { server, candidates } = parse_toml(&read_text(path)?, &file)?;
        let mut manifest = Self::new(server, candidates).map_err(|error| error.at(file))?;
        manifest.locate(path.parent().unwrap_or(path));
        Ok(manifest)
    }

    /// Makes the paths of managed servers and their models absolute, so that a run resumes from any folder.
    pub fn locate(&mut self, base: &Path) {
        for index in 0..self.candidates.len() {
            let ServerSpec { kind, managed: Some(launch), .. } = self.server_at_mut(index) else { continue };
            launch.locate(base);
            if *kind == ServerKind::LlamaCpp
                && let Some(file) = Launch::locate_model(&self.candidates[index].model, base)
            {
                self.candidates[index].model = file;
            }
        }
    }

    pub fn server_of<'a>(&'a self, candidate: &'a Candidate) -> &'a ServerSpec {
        candidate.server.as_ref().unwrap_or(&self.server)
    }

    /// The servers that are in use, each with its candidates.
    pub fn servers(&self) -> Vec<(&ServerSpec, Vec<&Candidate>)> {
        let mut servers: Vec<(&ServerSpec, Vec<&Candidate>)> = Vec::new();
        for candidate in &self.candidates {
            let server = self.server_of(candidate);
            match servers.iter_mut().find(|(known, _)| *known == server) {
                Some((_, candidates)) => candidates.push(candidate),
                None => servers.push((server, vec![candidate])),
            }
        }
        servers
    }

    pub(super) fn server_at_mut(&mut self, candidate: usize) -> &mut ServerSpec {
        self.candidates[candidate].server.as_mut().unwrap_or(&mut self.server)
    }

    pub fn all_servers_mut(&mut self) -> impl Iterator<Item = &mut ServerSpec> {
        let own = self.candidates.iter_mut().filter_map(|candidate| candidate.server.as_mut());
        std::iter::once(&mut self.server).chain(own)
    }

    /// Makes a server that every candidate names as its own the manifest's.
    pub fn share_common_server(&mut self) {
        if let [(common, _)] = self.servers()[..] {
            self.server = common.clone();
            self.candidates.iter_mut().for_each(|candidate| candidate.server = None);
        }
    }

    pub fn to_toml(&self) -> String {
        let body = toml::to_string(self).expect("a manifest serialises to TOML");
        format!(
            "# The `observed` tables are written by `jsonassay freeze`. Everything else is yours to edit.\n\n{body}"
        )
    }

    /// Keeps only the named candidates, or all of them when there are no names.
    pub fn select(mut self, names: &[String]) -> Result<Self> {
        let known = || self.candidates.iter().map(|candidate| candidate.name.as_str());
        if let Some(name) = names.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(Error::input(format!("there is no candidate `{name}`")).help(suggest(name, known())));
        }
        self.candidates.retain(|candidate| names.is_empty() || names.contains(&candidate.name));
        Ok(self)
    }
}
