//! The manifest file. What the user chose stands apart from the `observed` tables.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Hardware;
use crate::error::{Error, Result, suggest};
use crate::files::{parse_toml, read_text};
use crate::server::{ModelFacts, Options, PromptCache, ServerKind, Setting, Settings, Think};

const DEFAULT_CONTEXT: u32 = 8192;
const DEFAULT_MAX_TOKENS: u32 = 1024;
const DEFAULT_MAX_TOKENS_THINKING: u32 = 4096;
const MAX_CONCURRENCY: u32 = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(default)]
    pub server: ServerSpec,
    pub candidates: Vec<Candidate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ServerSpec {
    pub kind: ServerKind,
    /// Empty means the default address.
    pub url: String,
    /// How many requests are in flight at once.
    pub concurrency: u32,
    /// What cannot be observed, in the user's words, such as a remote GPU or the KV cache type.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub declared: IndexMap<String, Setting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<ServerFacts>,
}

impl Default for ServerSpec {
    fn default() -> Self {
        Self {
            kind: ServerKind::default(),
            url: String::new(),
            concurrency: 1,
            declared: IndexMap::new(),
            observed: None,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServerFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_cache: Option<PromptCache>,
    /// Absent unless the server's process was seen on the machine that froze it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardware: Option<Hardware>,
}

impl ServerSpec {
    pub fn version(&self) -> Option<&str> {
        self.observed.as_ref()?.version.as_deref()
    }

    pub fn hardware(&self) -> Option<&Hardware> {
        self.observed.as_ref()?.hardware.as_ref()
    }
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
}

impl Candidate {
    /// The settings with their defaults, which depend on the model.
    pub fn settings(&self) -> Settings {
        let facts = self.observed.as_ref();
        let limit = facts.and_then(|facts| facts.context_limit).unwrap_or(u32::MAX);
        // A model that can think does so unless it is told otherwise.
        let can_think = facts.is_some_and(|facts| facts.can_think == Some(true));
        let think = self.think.clone().or(can_think.then_some(Think::Switch(true)));
        let thinks = think.as_ref().is_some_and(Think::is_on);
        Settings {
            model: self.model.clone(),
            context: self.context.unwrap_or(DEFAULT_CONTEXT.min(limit)),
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
        if !(1..=MAX_CONCURRENCY).contains(&server.concurrency) {
            return Err(Error::input(format!("the concurrency is {}", server.concurrency))
                .help(format!("choose 1 to {MAX_CONCURRENCY}")));
        }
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
        Self::new(server, candidates).map_err(|error| error.at(file))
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
