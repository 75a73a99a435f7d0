//! A suite's `[protocol]` table: defaults for a run, which flags override.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Mode;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProtocolDefaults {
    /// The modes to measure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modes: Option<Vec<Mode>>,
    /// How many rounds ask every case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<u32>,
    /// The most attempts for one request, the first included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
    /// Unscored requests before each mode's cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warmup: Option<u32>,
    /// The limit for one attempt, such as "120s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<String>,
    /// Fixes the order of requests and the sampling seeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Cold starts to measure for each candidate and mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cold: Option<u32>,
}
