//! `/chat/completions`: the request as it is sent, and the events as they come back.

use std::ops::ControlFlow;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::OpenAi;
use super::dialect::{no_reuse, thinking};
use crate::server::failure::classify;
use crate::server::http::error_text;
use crate::server::{Chat, Outcome, PromptCache, Reply, Server, ServerTimings};

pub(super) fn body(server: &OpenAi, chat: &Chat) -> String {
    let (settings, dialect) = (chat.settings, server.dialect.get());
    // The flat form of `response_format` is accepted and constrains nothing.
    let format = |schema| json!({"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}});
    let always = [
        ("model", json!(settings.model)),
        ("messages", json!(chat.messages)),
        ("stream", json!(true)),
        ("stream_options", json!({"include_usage": true})),
        ("max_tokens", json!(settings.max_tokens)),
        ("seed", json!(chat.seed)),
    ];
    let members = (always.into_iter())
        .chain(chat.schema.map(|schema| ("response_format", format(schema))))
        .chain(settings.think.as_ref().and_then(|think| thinking(dialect, think)))
        .chain(no_reuse(dialect).filter(|_| server.prompt_cache() == PromptCache::Off))
        .chain(settings.options.iter().map(|(name, value)| (name.as_str(), json!(value))));
    Value::Object(members.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>()).to_string()
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    timings: Option<Timings>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    /// A server that does not stream sends the whole message at once.
    #[serde(alias = "message")]
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
}

#[derive(Deserialize)]
struct Timings {
    prompt_ms: Option<f64>,
    predicted_ms: Option<f64>,
}

/// What the events have said so far of how the reply ends.
#[derive(Default)]
struct Ending {
    reason: Option<String>,
    refusal: String,
    failed: bool,
}

pub(super) async fn send(server: &OpenAi, chat: &Chat<'_>) -> Reply {
    let classify = |error: &str| classify(error, chat.schema.is_some());
    let mut ending = Ending::default();
    let read = |reply: &mut Reply, line: &[u8], at_us| {
        let Some(data) = payload(line) else { return ControlFlow::Continue(()) };
        if data == b"[DONE]" {
            if ending.reason.is_none() {
                reply.fail(Outcome::IncompleteStream, "the stream ended without a finish reason");
            }
            return ControlFlow::Break(());
        }
        match serde_json::from_slice::<Chunk>(data) {
            Err(cause) => {
                reply.fail(Outcome::IncompleteStream, &format!("a line of the stream is broken: {cause}"))
            }
            Ok(Chunk { error: Some(error), .. }) => {
                let error = error_text(&error);
                reply.fail(classify(&error), &error);
            }
            Ok(chunk) => {
                if ending.absorb(reply, chunk, at_us) {
                    return ControlFlow::Continue(());
                }
            }
        }
        ending.failed = true;
        ControlFlow::Break(())
    };
    let mut request = server.http.post(&server.path("/chat/completions"), body(server, chat));
    if server.dialect.get() == Some(super::Dialect::LlamaCpp) {
        // It offers to keep the connection, then closes it after a stream, under the next request.
        request = request.header(reqwest::header::CONNECTION, "close");
    }
    let mut reply = server.http.stream(request, chat.timeout, classify, read).await;
    ending.finish(&mut reply, server);
    reply
}

/// The data of a server-sent event, or a bare JSON body. Comments and event names have none.
fn payload(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(b"data:").map(<[u8]>::trim_ascii).or(line.starts_with(b"{").then_some(line))
}

impl Ending {
    /// False once the text is past its limit.
    fn absorb(&mut self, reply: &mut Reply, chunk: Chunk, at_us: u64) -> bool {
        if let Some(usage) = chunk.usage {
            (reply.prompt_tokens, reply.output_tokens) = (usage.prompt_tokens, usage.completion_tokens);
        }
        if let Some(timings) = chunk.timings {
            let micros = |millis: Option<f64>| millis.map(|millis| (millis * 1000.0) as u64);
            let (prefill_us, generate_us) = (micros(timings.prompt_ms), micros(timings.predicted_ms));
            reply.server = Some(ServerTimings { prefill_us, generate_us, ..ServerTimings::default() });
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return true };
        let Delta { content, reasoning_content, reasoning, refusal } = choice.delta.unwrap_or_default();
        self.reason = choice.finish_reason.filter(|reason| !reason.is_empty()).or(self.reason.take());
        self.refusal.extend(refusal.filter(|_| self.refusal.len() < 1 << 16));
        // Some servers send the same thinking under both names.
        let thought = reasoning_content.filter(|text| !text.is_empty()).or(reasoning);
        reply.extend(&thought.unwrap_or_default(), &content.unwrap_or_default(), at_us)
    }

    /// A reply is whole once it has a finish reason, also where `[DONE]` never follows.
    fn finish(self, reply: &mut Reply, server: &OpenAi) {
        let Some(reason) = self.reason.filter(|_| !self.failed && reply.outcome != Outcome::Timeout) else {
            return;
        };
        reply.error = None;
        match reason.as_str() {
            _ if !self.refusal.is_empty() => reply.fail(Outcome::Refusal, &self.refusal),
            "content_filter" => reply.fail(Outcome::Refusal, "the server's content filter ended the reply"),
            "abort" | "error" => reply.fail(Outcome::ServerError, "the server gave up on the reply"),
            "length" => reply.outcome = Outcome::OutputLimit,
            _ => reply.outcome = Outcome::of_text(&reply.output),
        }
        server.http.make_storable(reply);
    }
}
