//! One request that shows whether handing the server a schema constrains this candidate at all.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::excerpt;
use crate::server::{Chat, Outcome, Reply, Server, Settings, Think};
use crate::spelled_enum;
use crate::suite::Message;

const PROMPT: &str = "Say hello.";
/// The only answer that the schema allows. The prompt does not show it, and no model guesses it.
const ANSWER: &str = r#"{"qzv":"k7x"}"#;
/// Room for the answer with all the white space that a grammar allows.
const ANSWER_TOKENS: u32 = 64;

spelled_enum! {
    /// Whether a schema binds what the model writes.
    Constrains {
        Yes = "yes",
        No = "no",
        Unknown = "unknown",
    }
}

/// The raw facts of a canary. Its meaning is derived from them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Canary {
    pub schema: Value,
    pub reply: Reply,
}

/// Asks with the candidate's own settings, since a server may drop the schema for one value of `think` only.
pub async fn canary(server: &dyn Server, settings: &Settings, timeout: Duration) -> Canary {
    let schema = json!({
        "type": "object",
        "properties": {"qzv": {"type": "string", "enum": ["k7x"]}},
        "required": ["qzv"],
        "additionalProperties": false,
    });
    let messages = [Message::new("user", PROMPT)];
    let ask = async |max_tokens| {
        let settings = &Settings { max_tokens, ..settings.clone() };
        server.chat(&Chat { settings, messages: &messages, schema: Some(&schema), seed: 0, timeout }).await
    };
    let room_to_think = settings.max_tokens.max(ANSWER_TOKENS);
    let thinks = settings.think.as_ref().is_some_and(Think::is_on);
    let mut reply = ask(if thinks { room_to_think } else { ANSWER_TOKENS }).await;
    // Some models think although they are told not to.
    if !thinks && reply.outcome == Outcome::OutputLimit && constrains(&reply) == Constrains::Unknown {
        reply = ask(room_to_think).await;
    }
    Canary { schema, reply }
}

impl Canary {
    pub fn constrains(&self) -> Constrains {
        constrains(&self.reply)
    }

    /// The evidence, as a clause for a report.
    pub fn evidence(&self) -> String {
        let Reply { outcome, output, error, .. } = &self.reply;
        let wrote = excerpt(output.trim(), 60);
        match (self.constrains(), error) {
            (Constrains::Yes, _) => format!("the model wrote {wrote}, which only the schema could tell it"),
            (Constrains::No, _) => format!("the schema allowed only {ANSWER}, and the model wrote: {wrote}"),
            (Constrains::Unknown, Some(error)) => format!("the request ended as {outcome}: {error}"),
            (Constrains::Unknown, None) => {
                format!("the request ended as {outcome} before there was an answer")
            }
        }
    }
}

fn constrains(reply: &Reply) -> Constrains {
    let written: String = without_thinking(&reply.output).split_whitespace().collect();
    // Even a broken stream proves something once it has left the only path that the schema allows.
    if !ANSWER.starts_with(&written) {
        Constrains::No
    } else if written == ANSWER && reply.outcome.is_judged() {
        Constrains::Yes
    } else {
        Constrains::Unknown
    }
}

/// Some servers leave the model's thinking in the answer, and constrain only what follows it.
pub(super) fn without_thinking(output: &str) -> &str {
    match output.split_once("</think>") {
        Some((_, answer)) => answer,
        None if output.trim_start().starts_with("<think>") => "",
        None => output,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hidden_answer_passes_and_only_another_answer_fails() {
        for (outcome, output, expected) in [
            (Outcome::Answered, "{ \"qzv\":\n \"k7x\" }\n", Constrains::Yes),
            (Outcome::Answered, "<think>Hello?</think>{\"qzv\": \"k7x\"}", Constrains::Yes),
            (Outcome::Answered, "{\"qzv\": \"hello\"}", Constrains::No),
            (Outcome::Answered, "```json\n{\"qzv\": \"k7x\"}\n```", Constrains::No),
            (Outcome::OutputLimit, "Hello! How", Constrains::No),
            (Outcome::OutputLimit, "<think>The user wants", Constrains::Unknown),
            (Outcome::OutputLimit, "{\"q", Constrains::Unknown),
            (Outcome::Empty, "", Constrains::Unknown),
            (Outcome::SchemaRejected, "", Constrains::Unknown),
        ] {
            let reply = Reply { outcome, output: output.to_owned(), ..Reply::default() };
            assert_eq!(constrains(&reply), expected, "{output}");
        }
    }
}
