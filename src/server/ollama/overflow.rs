//! Finds the context overflows that Ollama answers with HTTP 200.
//!
//! Any release may fill the context while it writes. Old releases also cut a long prompt silently: they drop
//! earlier messages, then tokens, so that the reported count can look small.

use super::chat::send;
use crate::server::failure::stopped_short;
use crate::server::http::Http;
use crate::server::{Chat, Outcome, Reply, Settings};
use crate::suite::Message;

/// More tokens than any chat template puts around one message.
const TEMPLATE_TOKENS: usize = 32;

pub(super) async fn detect(http: &Http, chat: &Chat<'_>, reply: &mut Reply, reports_overflow: bool) {
    let Some(prompt_tokens) = reply.prompt_tokens.filter(|_| reply.outcome.is_judged()) else { return };
    let context = chat.settings.context;
    let written = reply.output_tokens.unwrap_or(0);
    let used = prompt_tokens.saturating_add(written);
    if (stopped_short(reply, chat.settings) && used >= context) || (!reports_overflow && used > context) {
        reply.fail(
            Outcome::ContextOverflow,
            &format!("the prompt and the reply need more than {context} tokens"),
        );
    } else if !reports_overflow && may_have_lost_messages(chat, prompt_tokens) {
        match whole_prompt_tokens(http, chat).await {
            Some(tokens) if tokens <= context => {}
            Some(_) => reply.fail(
                Outcome::ContextOverflow,
                &format!("the server cut the prompt to fit {context} tokens"),
            ),
            None => reply
                .fail(Outcome::ServerError, "the server failed while we checked that the prompt had fitted"),
        }
    }
}

/// A token is at least a byte, so most prompts are known to fit without asking.
fn may_have_lost_messages(chat: &Chat, prompt_tokens: u32) -> bool {
    let Some((_, earlier @ [_, ..])) = chat.messages.split_last() else { return false };
    let droppable: usize = earlier.iter().map(|message| message.content.len() + TEMPLATE_TOKENS).sum();
    prompt_tokens as usize + droppable > chat.settings.context as usize
}

/// Counts the text as one message, which is never dropped, and adds what the template puts around the turns.
/// The count is high by about a token for each message, and no reply fits in that difference.
async fn whole_prompt_tokens(http: &Http, chat: &Chat<'_>) -> Option<u32> {
    let settings = Settings { max_tokens: 1, ..chat.settings.clone() };
    let count = async |messages: &[Message]| {
        send(http, &Chat { settings: &settings, messages, schema: None, ..*chat }).await.prompt_tokens
    };
    let turn = |role: &str, content: &str| Message { role: role.to_owned(), content: content.to_owned() };
    let texts: Vec<&str> = chat.messages.iter().map(|message| message.content.as_str()).collect();
    let skeleton: Vec<Message> = chat.messages.iter().map(|message| turn(&message.role, ".")).collect();

    let text = count(&[turn("user", &texts.join("\n"))]).await?;
    let alone = count(&[turn("user", ".")]).await?;
    let turns = count(&skeleton).await?;
    // Put the instructions back in the prompt cache, as the next request would have found them.
    count(&[&chat.messages[..chat.messages.len() - 1], &[turn("user", ".")]].concat()).await;
    let cut = text >= settings.context;
    Some(if cut { u32::MAX } else { text.saturating_sub(alone).saturating_add(turns) })
}
