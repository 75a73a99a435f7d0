//! From a server's words for a failure to an outcome.

use super::{Outcome, Reply, Settings};

pub(super) fn classify(error: &str, constrained: bool) -> Outcome {
    const TOO_LONG: [&str; 6] =
        ["exceed", "longer than", "greater than", "overflow", "maximum context length", "too long"];
    const SCHEMA_REJECTED: [&str; 9] = [
        "json schema",
        "json_schema",
        "response_format",
        "invalid format",
        "grammar",
        "required for format",
        "sampling context",
        "initialize samplers",
        "structured output",
    ];
    let error = error.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
    if error.contains("failed to parse input") {
        // llama-server goes on to quote the model, whose words must not choose the outcome.
        Outcome::ServerError
    } else if says(&["context", "model length"]) && says(&TOO_LONG) && !error.contains("deadline") {
        Outcome::ContextOverflow
    } else if constrained && !error.contains("runner") && says(&SCHEMA_REJECTED) {
        Outcome::SchemaRejected
    } else {
        Outcome::ServerError
    }
}

/// Whether a reply was cut off before the output limit, so that something else ran out.
pub(super) fn stopped_short(reply: &Reply, settings: &Settings) -> bool {
    reply.outcome == Outcome::OutputLimit
        && reply.error.is_none()
        && reply.output_tokens.is_some_and(|written| written < settings.max_tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_messages_name_their_outcome() {
        let overflows = [
            "the input length exceeds the context length",
            "the prompt is longer than the context length currently available",
            "request (931 tokens) exceeds the available context size (512 tokens), try increasing it",
            "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens",
            "The number of tokens to keep from the initial prompt is greater than the context length",
        ];
        let rejections = [
            "invalid JSON schema in format",
            "Automatic parser generation failed: JSON schema conversion failed",
            "The provided JSON schema contains features not supported by xgrammar.",
        ];
        let failures = [
            "context deadline exceeded",
            "model runner has unexpectedly stopped",
            "Failed to parse input at pos 22: this grammar exceeds my context",
        ];
        for (messages, outcome) in [
            (&overflows[..], Outcome::ContextOverflow),
            (&rejections, Outcome::SchemaRejected),
            (&failures, Outcome::ServerError),
        ] {
            messages.iter().for_each(|message| assert_eq!(classify(message, true), outcome, "{message}"));
        }
        assert_eq!(classify("invalid format", false), Outcome::ServerError);
    }
}
