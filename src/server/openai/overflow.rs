//! Finds the context overflows that a server answers with HTTP 200.
//!
//! Some servers cut a long prompt silently, by messages or by tokens. A whole prompt grows when every message
//! does, and a cut one does not, so the longest prompts are counted again with a few words added.

use std::cell::Cell;

use super::chat::send;
use super::{OpenAi, dialect};
use crate::server::failure::stopped_short;
use crate::server::{Chat, Outcome, Reply, Settings};
use crate::suite::Message;

const PADDING: &str = " x x x x";
const PADDING_TOKENS: u32 = 4;
/// Servers differ on whether a first or last token counts, so a reply this near its limit has met it.
const MISCOUNT: u32 = 2;

/// The size in bytes of the longest prompt that was seen to fit, as long as none was seen to be cut.
#[derive(Default)]
pub(super) struct Fitted {
    bytes: Cell<usize>,
    any_cut: Cell<bool>,
}

pub(super) async fn detect(server: &OpenAi, chat: &Chat<'_>, reply: &mut Reply) {
    let Some(prompt_tokens) = reply.prompt_tokens.filter(|_| reply.outcome.is_judged()) else { return };
    let context = chat.settings.context;
    let written = reply.output_tokens.unwrap_or(0);
    let used = prompt_tokens.saturating_add(written);
    let is_miscount = written.saturating_add(MISCOUNT) >= chat.settings.max_tokens && used < context;
    if stopped_short(reply, chat.settings) && !is_miscount {
        reply.fail(Outcome::ContextOverflow, "the context was full before the reply was done");
    } else if used > context {
        reply.fail(
            Outcome::ContextOverflow,
            &format!("the prompt and the reply need more than {context} tokens"),
        );
    } else if !dialect::refuses_overflow(server.dialect.get()) && was_cut(server, chat, prompt_tokens).await {
        reply.fail(Outcome::ContextOverflow, "the server cut the prompt to fit its context");
    }
}

async fn was_cut(server: &OpenAi, chat: &Chat<'_>, prompt_tokens: u32) -> bool {
    let (fitted, bytes) = (&server.fitted, chat.messages.iter().map(|message| message.content.len()).sum());
    // No server runs with a context this small, and a token is at least a byte.
    if bytes < 256 || (bytes <= fitted.bytes.get() && !fitted.any_cut.get()) {
        return false;
    }
    let settings = Settings { max_tokens: 1, ..chat.settings.clone() };
    let count = async |messages: &[Message]| {
        send(server, &Chat { settings: &settings, messages, schema: None, ..*chat }).await.prompt_tokens
    };
    let pad = |message: &Message| Message { content: message.content.clone() + PADDING, ..message.clone() };
    let padded = count(&chat.messages.iter().map(pad).collect::<Vec<_>>()).await;
    // Leave the prompt cache as the next request would have found it.
    count(chat.messages).await;
    let Some(padded) = padded else { return false };
    let cut = padded.saturating_sub(prompt_tokens).saturating_add(MISCOUNT)
        < PADDING_TOKENS * chat.messages.len() as u32;
    if cut {
        fitted.any_cut.set(true);
    } else {
        fitted.bytes.set(fitted.bytes.get().max(bytes));
    }
    cut
}
