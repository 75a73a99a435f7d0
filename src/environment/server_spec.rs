//! A server in a manifest: the `[server]` table, or a candidate's own.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Hardware;
use crate::error::{Error, Result};
use crate::server::{Dialect, KvCache, Launch, PromptCache, ServerKind, Setting};

const MAX_CONCURRENCY: u32 = 256;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ServerSpec {
    pub kind: ServerKind,
    /// Empty means the default address, or a managed server.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub url: String,
    /// The name of the environment variable that holds its API key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// How many requests are in flight at once.
    pub concurrency: u32,
    /// Present when we start the server ourselves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed: Option<Launch>,
    /// What cannot be observed, in the user's words, such as a remote GPU or the KV cache type.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub declared: IndexMap<String, Setting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed: Option<ServerFacts>,
    /// Whether its binary or its key was asked for on the command line. No file can say so.
    #[serde(skip)]
    pub trusted: bool,
}

impl Default for ServerSpec {
    fn default() -> Self {
        Self {
            kind: ServerKind::default(),
            url: String::new(),
            api_key_env: None,
            concurrency: 1,
            managed: None,
            declared: IndexMap::new(),
            observed: None,
            trusted: false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServerFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub software: Option<Dialect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binary_sha256: Option<String>,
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

    pub fn prompt_cache(&self) -> Option<PromptCache> {
        self.observed.as_ref()?.prompt_cache
    }

    /// Other processes' load from which timings are in doubt: an eighth of the cores, and at least half a core.
    pub fn busy_threshold(&self) -> f64 {
        (self.hardware().and_then(|hardware| hardware.cores).unwrap_or(1) as f64 / 8.0).max(0.5)
    }

    /// Its URL, or the binary that it is started from.
    pub fn address(&self) -> String {
        self.managed.as_ref().map_or_else(|| self.url.clone(), |launch| launch.binary.display().to_string())
    }

    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn check(&self) -> Result<()> {
        if !(1..=MAX_CONCURRENCY).contains(&self.concurrency) {
            return Err(Error::input(format!("the concurrency is {}", self.concurrency))
                .help(format!("choose 1 to {MAX_CONCURRENCY}")));
        }
        if self.managed.is_some() && (!self.url.is_empty() || self.api_key_env.is_some()) {
            return Err(Error::input("a server that is started from a binary has no `url` and no API key")
                .help("give either the binary or the URL"));
        }
        let is_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        if self.api_key_env.as_deref().is_some_and(|name| !is_name(name)) {
            // It is not echoed: it may be the key itself.
            return Err(Error::input(
                "`api_key_env` is not the name of an environment variable, in capitals",
            )
            .help("put the key in a variable such as VLLM_API_KEY, and give that name"));
        }
        Ok(())
    }
}

/// What the command line says about a server, in flags or in a candidate's settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ServerChoice {
    pub kind: Option<ServerKind>,
    pub url: Option<String>,
    pub api_key_env: Option<String>,
    pub binary: Option<PathBuf>,
    pub models_dir: Option<PathBuf>,
    pub parallel: Option<u32>,
    pub kv_cache: Option<KvCache>,
    pub flash_attention: Option<bool>,
    pub threads: Option<u32>,
    pub gpu_layers: Option<u32>,
}

impl ServerChoice {
    /// A candidate's choice, completed by the flags. A key never follows to another address.
    pub(super) fn over(self, flags: &Self) -> Self {
        let (kind, models_dir) = (self.kind, self.models_dir.clone());
        match self {
            Self { binary: Some(_), .. } => {
                Self { models_dir: models_dir.or(flags.models_dir.clone()), ..self }
            }
            Self { url: Some(_), .. } => Self { kind: kind.or(flags.kind), ..self },
            _ => Self {
                kind: kind.or(flags.kind),
                url: flags.url.clone(),
                api_key_env: self.api_key_env.or(flags.api_key_env.clone()),
                binary: flags.binary.clone(),
                models_dir: models_dir.or(flags.binary.as_ref().and(flags.models_dir.clone())),
                ..self
            },
        }
    }

    /// Overrides what was chosen, and keeps the rest.
    pub fn apply(&self, spec: &mut ServerSpec) -> Result<()> {
        spec.kind = self.kind.or_else(|| kind_of(self.binary.as_deref()?)).unwrap_or(spec.kind);
        if let Some(url) = &self.url {
            (spec.url, spec.managed) = (url.clone(), None);
        }
        if let Some(binary) = &self.binary {
            spec.managed.get_or_insert_default().binary.clone_from(binary);
            (spec.url, spec.api_key_env) = (self.url.clone().unwrap_or_default(), None);
        }
        spec.api_key_env = self.api_key_env.clone().or(spec.api_key_env.take());
        spec.trusted |= self.binary.is_some() || self.api_key_env.is_some();
        if let Some(launch) = &mut spec.managed {
            launch.models_dir = self.models_dir.clone().or(launch.models_dir.take());
            launch.parallel = self.parallel.or(launch.parallel);
            launch.kv_cache = self.kv_cache.unwrap_or(launch.kv_cache);
            launch.flash_attention = self.flash_attention.or(launch.flash_attention);
            launch.threads = self.threads.or(launch.threads);
            launch.gpu_layers = self.gpu_layers.or(launch.gpu_layers);
            launch.locate(Path::new(""));
        } else if let Some(key) = self.launch_key() {
            return Err(Error::input(format!("`{key}` is for a server that we start"))
                .help("name its program with binary=PATH or --binary"));
        }
        spec.check()
    }

    fn launch_key(&self) -> Option<&'static str> {
        let given = [
            ("models_dir", self.models_dir.is_some()),
            ("parallel", self.parallel.is_some()),
            ("kv_cache", self.kv_cache.is_some()),
            ("flash_attention", self.flash_attention.is_some()),
            ("threads", self.threads.is_some()),
            ("gpu_layers", self.gpu_layers.is_some()),
        ];
        given.into_iter().find_map(|(key, is_given)| is_given.then_some(key))
    }
}

fn kind_of(binary: &Path) -> Option<ServerKind> {
    let name = binary.file_name()?.to_str()?;
    let named = [("llama-server", ServerKind::LlamaCpp), ("ollama", ServerKind::Ollama)];
    named.into_iter().find_map(|(word, kind)| name.contains(word).then_some(kind))
}
