//! What a server tells about a model, on disk and in memory.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A candidate's `observed` table. What a server cannot attest is absent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights_sha256: Option<String>,
    /// Whether we hashed the file ourselves, or took the server's word.
    #[serde(default)]
    pub weights_hashed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest_digest: Option<String>,
    /// The file or repository that the server names, where it has no digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantization: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub architecture: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameter_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_bytes: Option<u64>,
    /// The context that the model was trained for or, where it is fixed, the one that it is served with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_limit: Option<u32>,
    /// Whether the context was chosen when the server started, so that no request can change it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub context_fixed: bool,
    /// How many requests the server works on at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub can_think: Option<bool>,
    /// The licence's name, or the first line of its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template_sha256: Option<String>,
    /// The model's own system prompt and preset turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters_sha256: Option<String>,
    /// The hashes of adapters and projectors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub addons_sha256: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub struct ModelInfo {
    pub facts: ModelFacts,
    /// Where the server says that the weights are, on its own machine.
    pub weights_path: Option<PathBuf>,
    pub trained_context: Option<u32>,
}

pub(super) fn cloud_model(model: &str) -> Error {
    Error::input(format!(
        "`{model}` is a cloud model: it has no weights to freeze, and the documents would leave this machine"
    ))
    .help("choose a local model")
}

pub(super) fn refuse_cloud_name(model: &str) -> Result<()> {
    let is_cloud = model.ends_with(":cloud") || (model.contains(':') && model.ends_with("-cloud"));
    if is_cloud { Err(cloud_model(model)) } else { Ok(()) }
}

pub(super) fn cannot_load(model: &str, why: String) -> Error {
    Error::unavailable(format!("the server cannot load `{model}`"))
        .detail(why)
        .help("read the server's log; if memory is short, free some or lower `context`")
}

/// A model in the server's memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resident {
    pub name: String,
    pub memory_bytes: u64,
    /// Less than `memory_bytes` when part of the model runs on the CPU.
    pub gpu_bytes: u64,
}

impl Resident {
    pub fn gpu_percent(&self) -> u64 {
        self.gpu_bytes.saturating_mul(100).checked_div(self.memory_bytes).unwrap_or(0)
    }
}
