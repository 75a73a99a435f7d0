//! Turns a probe into requests, and stops at the first that settles it.

use serde_json::{Value, json};

use super::catalogue::{Probe, Risk, SENTINEL, with_sentinel};
use super::lab::{Lab, Question};
use super::reading::Reading;
use super::trial::{Aim, Exchange, Trial};
use crate::suite::Message;

/// Room for the sentinel, some white space and a short value, beside the value that is asked for.
const SPARE_TOKENS: usize = 48;
const MOST_TOKENS: usize = 160;
/// Enough for the start of an object's first name.
const OPENING_TOKENS: u32 = 8;

/// Ways to ask for a value, under names other than the sentinel. The second is for when the first settles nothing.
const PROMPTS: [fn(&str) -> Vec<Message>; 2] = [
    |value| {
        let (example, task) = (r#"{"a": [3, "no"]}"#, format!(r#"{{"q": {value}}}"#));
        let turns = [("system", "Copy."), ("user", example), ("assistant", example), ("user", &task)];
        turns.map(|(role, text)| Message::new(role, text)).to_vec()
    },
    |value| {
        let mut messages = vec![Message::new("system", "JSON")];
        for name in ["qa", "qb"] {
            messages.push(Message::new("user", "Go"));
            messages.push(Message::new("assistant", format!(r#"{{"{name}": {value}}}"#)));
        }
        messages.push(Message::new("user", "Go"));
        messages
    },
];

/// JSON as models usually see it, with a space after each comma and colon.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            let members = members.iter().map(|(name, value)| format!("{}: {}", json!(name), spaced(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

impl Lab<'_> {
    pub(super) async fn try_probe(&mut self, probe: &Probe) -> Trial {
        let mut trial = Trial {
            schema: probe.sent(),
            check: Some(probe.check()).filter(|check| *check != probe.schema).as_ref().map(with_sentinel),
            control: Some(with_sentinel(&probe.control())),
            opening: probe.opening.clone().or_else(|| Some(format!("{{\"{SENTINEL}\":"))),
            ..Trial::default()
        };
        trial.withheld = self.exchanges(probe, &mut trial).await.err();
        trial
    }

    async fn exchanges(&mut self, probe: &Probe, trial: &mut Trial) -> Result<(), String> {
        for value in &probe.allows {
            for prompt in PROMPTS {
                let mut reading = self.exchange(probe, trial, (Aim::Allowed, value), prompt, false).await?;
                if reading == Reading::Blocked {
                    reading = self.exchange(probe, trial, (Aim::Allowed, value), prompt, true).await?;
                }
                match reading {
                    Reading::Passed => break,
                    _ if reading.is_final() || reading == Reading::Blocked => return Ok(()),
                    _ => {}
                }
            }
        }
        for prompt in PROMPTS {
            let mut held = false;
            for value in &probe.forbids {
                match self.exchange(probe, trial, (Aim::Forbidden, value), prompt, false).await? {
                    reading if reading.is_final() => return Ok(()),
                    reading => held |= reading == Reading::Held,
                }
            }
            if held {
                break;
            }
        }
        Ok(())
    }

    async fn exchange(
        &mut self,
        probe: &Probe,
        trial: &mut Trial,
        (aim, asked): (Aim, &Value),
        prompt: fn(&str) -> Vec<Message>,
        afresh: bool,
    ) -> Result<Reading, String> {
        let value = spaced(asked);
        let messages = prompt(&value);
        let tokens = (SPARE_TOKENS + value.len()).min(MOST_TOKENS) as u32;
        let question =
            Question { messages: &messages, schema: &trial.schema, tokens, risk: probe.risk, afresh };
        let answer = self.ask(question).await?;
        let mut exchange =
            Exchange { aim, asked: asked.clone(), messages: messages.clone(), answer, control: None };
        let is_open = match trial.read(&exchange) {
            Reading::Complied => true,
            Reading::Unfinished => aim == Aim::Allowed && !exchange.answer.reply.output.is_empty(),
            _ => false,
        };
        if let Some(schema) = trial.control.as_ref().filter(|_| is_open) {
            exchange.control = self.ask(Question { schema, risk: Risk::None, ..question }).await.ok();
        }
        let reading = trial.read(&exchange);
        trial.exchanges.push(exchange);
        Ok(reading)
    }

    /// Sends a schema of the user's exactly as a run would, and reads only the start of the reply.
    pub(super) async fn try_schema(&mut self, schema: &Value) -> Trial {
        let mut trial = Trial { schema: schema.clone(), ..Trial::default() };
        let messages = vec![Message::new("system", "Chat."), Message::new("user", "Say hello.")];
        let question = Question {
            messages: &messages,
            schema,
            tokens: OPENING_TOKENS,
            risk: Risk::Model,
            afresh: false,
        };
        match self.ask(question).await {
            Ok(answer) => trial.exchanges.push(Exchange {
                aim: Aim::Prose,
                asked: Value::Null,
                messages,
                answer,
                control: None,
            }),
            Err(why) => trial.withheld = Some(why),
        }
        trial
    }
}
