//! `/api/chat`: the request as it is sent, and the stream as it comes back.

use std::borrow::Cow;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::server::failure::classify;
use crate::server::http::{Http, error_text};
use crate::server::{Chat, Options, Outcome, Reply, ServerTimings, Think};
use crate::suite::Message;

/// Sent with every request, since a server may be set to unload after each one.
const KEEP_ALIVE: &str = "10m";

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: &'a [Message],
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<&'a Think>,
    truncate: bool,
    shift: bool,
    keep_alive: &'static str,
    options: BodyOptions<'a>,
}

#[derive(Serialize)]
struct BodyOptions<'a> {
    num_ctx: u32,
    num_predict: u32,
    seed: u32,
    #[serde(flatten)]
    listed: &'a Options,
}

pub(super) fn body(chat: &Chat) -> String {
    let settings = chat.settings;
    let body = Body {
        model: &settings.model,
        messages: chat.messages,
        // A request with no messages only loads the model, and has nothing to stream.
        stream: !chat.messages.is_empty(),
        format: chat.schema,
        think: settings.think.as_ref(),
        truncate: false,
        shift: false,
        keep_alive: KEEP_ALIVE,
        options: BodyOptions {
            num_ctx: settings.context,
            num_predict: settings.max_tokens,
            seed: chat.seed,
            listed: &settings.options,
        },
    };
    serde_json::to_string(&body).expect("a request serialises to JSON")
}

/// Ollama leaves out every field that is zero.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(borrow)]
    message: Piece<'a>,
    error: Option<Value>,
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: Option<u32>,
    eval_count: Option<u32>,
    load_duration: Option<u64>,
    prompt_eval_duration: Option<u64>,
    eval_duration: Option<u64>,
    total_duration: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Piece<'a> {
    #[serde(borrow)]
    content: Cow<'a, str>,
    #[serde(borrow)]
    thinking: Cow<'a, str>,
}

pub(super) async fn send(http: &Http, chat: &Chat<'_>) -> Reply {
    let classify = |error: &str| classify(error, chat.schema.is_some());
    let read = |reply: &mut Reply, line: &[u8], at_us| {
        match serde_json::from_slice::<Line>(line) {
            Err(cause) => {
                reply.fail(Outcome::IncompleteStream, &format!("a line of the stream is broken: {cause}"))
            }
            Ok(Line { error: Some(error), .. }) => {
                let error = error_text(&error);
                reply.fail(classify(&error), &error);
            }
            Ok(line) if !reply.extend(&line.message.thinking, &line.message.content, at_us) => {}
            Ok(line) if line.done => finish(reply, &line),
            Ok(_) => return ControlFlow::Continue(()),
        }
        ControlFlow::Break(())
    };
    http.stream(http.post("/api/chat", body(chat)), chat.timeout, classify, read).await
}

fn finish(reply: &mut Reply, last: &Line) {
    let micros = |nanos: Option<u64>| nanos.map(|nanos| nanos / 1000);
    reply.prompt_tokens = last.prompt_eval_count;
    reply.output_tokens = last.eval_count;
    reply.server = Some(ServerTimings {
        load_us: micros(last.load_duration),
        prefill_us: micros(last.prompt_eval_duration),
        generate_us: micros(last.eval_duration),
        total_us: micros(last.total_duration),
    });
    reply.outcome = match last.done_reason.as_deref() {
        Some("length") => Outcome::OutputLimit,
        _ => Outcome::of_text(&reply.output),
    };
}
