//! One line of `attempts.jsonl`.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::server::Reply;
use crate::suite::{Case, Message, Mode, Prompter, Suite};

/// One case put to one candidate in one mode, once.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestId {
    pub case: String,
    pub candidate: String,
    pub mode: Mode,
    /// From 1. Cold starts are numbered on their own.
    pub repeat: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cold: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub request: RequestId,
    /// From 1.
    pub attempt: u32,
    /// Absent, like the seed and the time, for an answer that was made elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visit: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<DateTime<Utc>>,
    pub reply: Reply,
    /// The time that a caller would spend on repairing and validating the reply.
    #[serde(default)]
    pub validation_us: u64,
    /// Present when another attempt follows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<Retry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retry {
    /// The reply was lost, so the same messages go out again.
    Resend,
    /// The reply failed with this error, which the suite's retry template may show to the model.
    Correct(String),
}

impl Attempt {
    /// The messages of the attempt that follows `earlier`. They are derived, and not stored.
    pub fn messages_after(
        earlier: &[Self],
        prompter: &Prompter,
        suite: &Suite,
        case: &Case,
    ) -> Result<Vec<Message>> {
        earlier.iter().try_fold(prompter.messages(suite, case)?, |messages, attempt| match &attempt.retry {
            Some(Retry::Correct(error)) => {
                prompter.retry(suite, case, &messages, &attempt.reply.output, error)
            }
            Some(Retry::Resend) | None => Ok(messages),
        })
    }
}
