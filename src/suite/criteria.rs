//! A suite's `[regression]` and `[[accept]]` tables: what must hold, fixed before the run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Mode, Split, View};
use crate::spelled_enum;

/// The metrics of a criterion that are not rates.
pub const LATENCY_METRICS: [&str; 4] =
    ["latency_p50_ms", "latency_p90_ms", "latency_p95_ms", "latency_p99_ms"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RegressionSettings {
    /// The largest loss that still passes, as a share: 0.05 is five points.
    pub margin: f64,
    /// The view that verdicts use.
    pub view: View,
}

impl Default for RegressionSettings {
    fn default() -> Self {
        Self { margin: 0.05, view: View::First }
    }
}

spelled_enum! {
    /// What a criterion's limit is held against.
    #[derive(Default)]
    Basis {
        #[default]
        Estimate = "estimate",
        /// The 95% interval: one that straddles the limit is inconclusive.
        Bound = "bound",
    }
}

/// A limit that each candidate must meet in each mode.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    /// Any rate, or a latency percentile such as `latency_p95_ms`.
    pub metric: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    #[serde(default)]
    pub on: Basis,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
}
