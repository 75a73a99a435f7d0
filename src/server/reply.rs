//! What came back from one attempt, untouched.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::spelled_enum;

spelled_enum! {
    /// How an attempt ended.
    #[derive(Default)]
    Outcome {
        #[default]
        Answered = "answered",
        Empty = "empty",
        Refusal = "refusal",
        Timeout = "timeout",
        OutputLimit = "output_limit",
        ContextOverflow = "context_overflow",
        SchemaRejected = "schema_rejected",
        IncompleteStream = "incomplete_stream",
        ServerError = "server_error",
        Missing = "missing",
    }
}

impl Outcome {
    /// Whether the server delivered the model's text, so that the judge may read it.
    pub fn is_judged(self) -> bool {
        matches!(self, Self::Answered | Self::Empty | Self::Refusal | Self::OutputLimit)
    }

    /// Whether the reply was lost on the way, so that sending the same request again may help.
    pub fn is_transport_failure(self) -> bool {
        matches!(self, Self::Timeout | Self::IncompleteStream | Self::ServerError)
    }

    /// The outcome of a reply that arrived whole.
    pub fn of_text(output: &str) -> Self {
        if output.trim().is_empty() { Self::Empty } else { Self::Answered }
    }
}

/// Times are in microseconds on the client's clock, from just before the request was sent.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub outcome: Outcome,
    pub output: String,
    /// Kept apart from the output, and never judged.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    /// The server's or the connection's own words for a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall_us: Option<u64>,
    /// To the first token, thinking included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token_us: Option<u64>,
    /// To the first token of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_answer_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<ServerTimings>,
    /// No connection could be made, so the model never saw the request.
    #[serde(skip)]
    pub unreachable: bool,
}

/// The server's own timings, in microseconds. Its generation time may leave out sampling.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerTimings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub load_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefill_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generate_us: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_us: Option<u64>,
}

/// About 250,000 tokens: a model that writes more has met an output limit of ours.
const MAX_TEXT_BYTES: usize = 1 << 20;

impl Reply {
    /// Adds a piece of the stream that arrived at `at_us`. False once the text is past its limit.
    pub(super) fn extend(&mut self, thinking: &str, output: &str, at_us: u64) -> bool {
        if !output.is_empty() {
            self.first_answer_us.get_or_insert(at_us);
        }
        if !(output.is_empty() && thinking.is_empty()) {
            self.first_token_us.get_or_insert(at_us);
        }
        self.thinking.push_str(thinking);
        self.output.push_str(output);
        let fits = self.output.len() + self.thinking.len() <= MAX_TEXT_BYTES;
        if !fits {
            self.fail(Outcome::OutputLimit, "the reply was cut off at jsonassay's limit of 1 MiB");
        }
        fits
    }

    pub(super) fn fail(&mut self, outcome: Outcome, error: &str) {
        self.outcome = outcome;
        self.error = Some(error.to_owned());
    }

    /// Puts a load that came before the request on the request's clock.
    pub(super) fn add_load(&mut self, load: Duration) {
        let load_us = load.as_micros() as u64;
        for time in [&mut self.wall_us, &mut self.first_token_us, &mut self.first_answer_us] {
            *time = time.map(|micros| micros + load_us);
        }
        self.server.get_or_insert_default().load_us = Some(load_us);
    }
}
