//! What one exchange shows. Decoding is greedy, so two replies to one prompt differ only through their schemas.

use serde_json::{Value, json};

use super::canary::without_thinking;
use super::catalogue::SENTINEL;
use super::trial::{Aim, Answer, Exchange, Trial};
use crate::json::{excerpt, parse};
use crate::server::{Outcome, Reply};
use crate::suite::{compile, each_subschema};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    ServerDied,
    ModelDied,
    Hung,
    Rejected,
    /// The reply does not start as every valid answer does.
    Dropped,
    Violated,
    /// The server ended the stream in the middle of the valid value that was asked for.
    BrokenOff,
    /// The model prefers another valid answer, which it wrote under the control.
    Blocked,
    /// The reply is valid, and the control's is not.
    Held,
    /// The valid value that was asked for came through.
    Passed,
    /// A schema of the user's shaped the start of the reply.
    Applied,
    /// Valid, but the server added the schema to the prompt.
    Shown,
    /// Valid, and nothing shows that the server is the cause.
    Complied,
    /// There is no whole reply to judge.
    Unfinished,
}

impl Reading {
    /// Whether no further request could change the status.
    pub fn is_final(self) -> bool {
        use Reading::*;
        matches!(self, ServerDied | ModelDied | Hung | Rejected | Dropped | Violated | BrokenOff | Applied)
    }
}

/// The server's own word that the process which runs the model has ended.
pub(super) fn reports_crash(reply: &Reply) -> bool {
    const WORDS: [&str; 3] = ["runner", "while running the model", "post predict"];
    let error = reply.error.as_deref().unwrap_or_default().to_lowercase();
    quoted(reply).is_none() && WORDS.iter().any(|words| error.contains(words))
}

/// What the model wrote, where llama-server could not read it as an answer and gave it in an error instead.
fn quoted(reply: &Reply) -> Option<&str> {
    let (_, rest) = reply.error.as_deref()?.split_once("Failed to parse input at pos")?;
    rest.split_once(':').map(|(_, text)| text)
}

fn failure(answer: &Answer) -> Option<Reading> {
    let Answer { reply, earlier, server_died, .. } = answer;
    let repeated = earlier.as_ref().is_some_and(|earlier| earlier.outcome == reply.outcome);
    let hung_up = reply.error.as_deref().is_some_and(|error| error.to_lowercase().starts_with("connection"));
    match reply.outcome {
        _ if *server_died => Some(Reading::ServerDied),
        Outcome::SchemaRejected => Some(Reading::Rejected),
        Outcome::ServerError if reports_crash(reply) || (repeated && hung_up) => Some(Reading::ModelDied),
        Outcome::ServerError if repeated => Some(Reading::Rejected),
        Outcome::IncompleteStream if repeated && reply.first_token_us.is_none() => Some(Reading::ModelDied),
        Outcome::Timeout if repeated && reply.first_token_us.is_none() => Some(Reading::Hung),
        _ => None,
    }
}

pub(super) fn text(answer: &Answer) -> &str {
    let reply = &answer.reply;
    without_thinking(quoted(reply).filter(|_| reply.output.is_empty()).unwrap_or(&reply.output)).trim()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Whether one text is the start of the other.
fn agree(one: &str, other: &str) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

impl Trial {
    pub(super) fn read(&self, exchange: &Exchange) -> Reading {
        let Exchange { aim, answer, control, .. } = exchange;
        let written = squeezed(text(answer));
        let starts_right = match &self.opening {
            Some(opening) => agree(&written, opening),
            None => may_start(&self.schema, &written),
        };
        match failure(answer) {
            // An error that follows free text is only a consequence of the missing grammar.
            None | Some(Reading::Rejected) if !starts_right => return Reading::Dropped,
            Some(failure) => return failure,
            None if written.is_empty() => return Reading::Unfinished,
            None if *aim == Aim::Prose => return Reading::Applied,
            None => {}
        }
        let (wanted, fault) = (json!({SENTINEL: exchange.asked}), self.fault(answer));
        let broke_twice = answer.reply.outcome == Outcome::IncompleteStream && answer.earlier.is_some();
        let control = control.as_ref().filter(|control| agree(&squeezed(text(control)), "{"));
        match (aim, fault) {
            (_, Some(Some(_))) => Reading::Violated,
            (Aim::Allowed, _) if broke_twice && squeezed(&wanted.to_string()).starts_with(&written) => {
                Reading::BrokenOff
            }
            (Aim::Allowed, Some(None)) if parse(text(answer)).is_ok_and(|value| value == wanted) => {
                Reading::Passed
            }
            (Aim::Allowed, _) if control.is_some_and(|control| self.was_diverted(answer, control)) => {
                Reading::Blocked
            }
            (_, None) => Reading::Unfinished,
            (Aim::Forbidden, _) => {
                match control.filter(|control| matches!(self.fault(control), Some(Some(_)))) {
                    Some(control) if prompts_differ(answer, control) => Reading::Shown,
                    Some(_) => Reading::Held,
                    None => Reading::Complied,
                }
            }
            _ => Reading::Complied,
        }
    }

    /// What is wrong with a reply: `Some(None)` for nothing, and `None` when it was cut and cannot be judged.
    pub(super) fn fault(&self, answer: &Answer) -> Option<Option<String>> {
        match (parse(text(answer)), answer.reply.outcome) {
            (Ok(value), Outcome::Answered | Outcome::OutputLimit) => {
                let validator = compile(self.check.as_ref().unwrap_or(&self.schema), true).ok()?;
                let error = validator.validate(&value).err();
                Some(error.map(|error| format!("fails `{}`", excerpt(error.kind().keyword(), 40))))
            }
            // A stop word of the chat template ends a reply even inside a string, so a mere start proves nothing.
            (Err(error), Outcome::Answered) if !error.over_limit && !is_start_of_json(text(answer)) => {
                Some(Some("is not JSON".to_owned()))
            }
            _ => None,
        }
    }

    /// Whether the reply left the path of the control's valid answer, and not merely in its white space.
    fn was_diverted(&self, answer: &Answer, control: &Answer) -> bool {
        let fork = text(answer).chars().zip(text(control).chars()).find(|(ours, theirs)| ours != theirs);
        self.fault(control) == Some(None)
            && !prompts_differ(answer, control)
            && fork.is_some_and(|(_, theirs)| !theirs.is_whitespace())
            && !agree(&squeezed(text(answer)), &squeezed(text(control)))
    }
}

fn is_start_of_json(text: &str) -> bool {
    serde_json::from_str::<Value>(text).is_err_and(|error| error.is_eof())
}

/// The messages were the same, so the server must have put the schemas into the prompts.
fn prompts_differ(answer: &Answer, control: &Answer) -> bool {
    answer.reply.prompt_tokens.zip(control.reply.prompt_tokens).is_some_and(|(ours, theirs)| ours != theirs)
}

/// Whether a text without white space may be the start of a valid answer, as far as its first name shows.
fn may_start(schema: &Value, written: &str) -> bool {
    let kind = match written.chars().next() {
        Some('{') => "object",
        Some('[') => "array",
        Some('"') => "string",
        Some('-' | '0'..='9') => "number",
        _ => return ["true", "false", "null"].iter().any(|word| word.starts_with(written)),
    };
    if schema["type"].as_str().is_some_and(|only| only.replace("integer", "number") != kind) {
        return false;
    }
    let Some(start) = written.strip_prefix("{\"") else { return true };
    let (mut declared, mut has_patterns) = (false, false);
    each_subschema(schema, &mut |_, keywords| {
        let names = keywords.get("properties").and_then(Value::as_object).into_iter().flatten();
        declared |= names.into_iter().any(|(name, _)| agree(start, &squeezed(&json!(name).to_string()[1..])));
        has_patterns |= keywords.contains_key("patternProperties");
    });
    declared || has_patterns || schema["additionalProperties"] != false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_another_type_or_a_name_that_a_closed_object_lacks_cannot_start_an_answer() {
        let closed =
            json!({"type": "object", "properties": {"unit price": {}}, "additionalProperties": false});
        for (written, may) in
            [("{", true), ("{\"unitp", true), ("{\"unitprice\":1", true), ("{\"unit\":", false), ("[", false)]
        {
            assert_eq!(may_start(&closed, written), may, "{written}");
        }
        assert!(may_start(&json!({"properties": {"a": {}}}), "{\"b\":"));
        assert!(may_start(&json!({}), "nu") && !may_start(&json!({}), "nice"));
    }

    fn read(reply: Reply, control: Reply) -> Reading {
        let trial = Trial {
            schema: json!({"properties": {SENTINEL: {"const": 7}}}),
            opening: Some(r#"{"qz":"#.to_owned()),
            ..Trial::default()
        };
        let answer = Answer { earlier: Some(reply.clone()), reply, ..Answer::default() };
        let control = Some(Answer { reply: control, ..Answer::default() });
        trial.read(&Exchange { aim: Aim::Forbidden, asked: json!(1), messages: Vec::new(), answer, control })
    }

    #[test]
    fn compliance_proves_nothing_when_the_server_puts_the_schema_into_the_prompt() {
        let reply = |value, tokens| Reply {
            output: json!({SENTINEL: value}).to_string(),
            prompt_tokens: Some(tokens),
            ..Reply::default()
        };
        assert_eq!(read(reply(7, 50), reply(1, 50)), Reading::Held);
        assert_eq!(read(reply(7, 90), reply(1, 80)), Reading::Shown);
    }

    #[test]
    fn an_error_that_quotes_free_text_is_a_dropped_schema_whatever_the_text_says() {
        let failed = |error: &str| Reply {
            outcome: Outcome::ServerError,
            error: Some(error.to_owned()),
            ..Reply::default()
        };
        assert_eq!(
            read(failed("Failed to parse input at pos 22: Hi, runner"), Reply::default()),
            Reading::Dropped
        );
        assert_eq!(read(failed("HTTP 422: unsupported"), Reply::default()), Reading::Rejected);
    }
}
