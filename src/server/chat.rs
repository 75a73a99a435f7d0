//! One request to a model, in terms that every server shares.

use std::time::Duration;

use serde_json::Value;

use super::{Options, Think};
use crate::suite::Message;

/// What stays the same in every request to a candidate.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub model: String,
    pub context: u32,
    pub max_tokens: u32,
    pub think: Option<Think>,
    pub options: Options,
}

#[derive(Debug, Clone, Copy)]
pub struct Chat<'a> {
    pub settings: &'a Settings,
    pub messages: &'a [Message],
    /// The schema that the server should enforce, in constrained mode.
    pub schema: Option<&'a Value>,
    pub seed: u32,
    pub timeout: Duration,
}
