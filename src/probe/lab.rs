//! Sends a probe's requests to a server that may safely take them, and brings that server back after a crash.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::canary::{Canary, canary};
use super::catalogue::Risk;
use super::reading::reports_crash;
use super::trial::Answer;
use crate::digest::sha256_of_json;
use crate::environment::Stack;
use crate::error::{Error, Result};
use crate::server::{Chat, Hazard, Options, Outcome, Reply, Server, Setting, Settings, Think};
use crate::suite::Message;

const LIVENESS_LIMIT: Duration = Duration::from_secs(10);
/// Long enough for a service manager to start the user's server again.
const COMEBACK_LIMIT: Duration = Duration::from_secs(6);
pub(super) const POLL: Duration = Duration::from_millis(200);
/// A schema that is known to hang servers gets this long, or `HANG_FACTOR` times what the canary took.
const HANG_LIMIT: Duration = Duration::from_secs(8);
const HANG_FACTOR: u32 = 20;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// For one request.
    pub timeout: Duration,
    /// Whether the user's own server may be sent a schema that can kill it, when there is no private copy.
    pub allow_crash: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Question<'q> {
    pub messages: &'q [Message],
    pub schema: &'q Value,
    /// The output limit, for a model that does not think.
    pub tokens: u32,
    pub risk: Risk,
    /// Whether to ask again what has been answered before.
    pub afresh: bool,
}

pub(super) struct Lab<'a> {
    stack: &'a Stack,
    candidate: usize,
    settings: Settings,
    limits: Limits,
    hang_limit: Duration,
    thinks: bool,
    was_resident: bool,
    /// Started for the first request that needs it. An error says why there is none.
    copy: Option<Result<Rc<dyn Server>, String>>,
    answers: HashMap<String, Answer>,
    /// Whether the candidate's own server stopped answering for good.
    pub lost: bool,
}

impl<'a> Lab<'a> {
    /// Loads the model, and fails unless it answers the canary.
    pub async fn open(stack: &'a Stack, candidate: usize, limits: Limits) -> Result<(Self, Canary)> {
        let server = stack.server(candidate);
        let settings = greedy(server, stack.manifest.candidates[candidate].settings());
        // Where it cannot be told, the model may be someone else's, and stays.
        let was_resident = server.residents().await.map_or(true, |residents| !residents.is_empty());
        server.load(&settings).await?;
        let canary = canary(server, &settings, limits.timeout).await;
        let reply = &canary.reply;
        let thinks = settings.think.as_ref().is_some_and(Think::is_on)
            || !reply.thinking.is_empty()
            || reply.output.contains("<think>");
        let patience = Duration::from_micros(reply.wall_us.unwrap_or(0)) * HANG_FACTOR;
        let hang_limit = Duration::from_secs(patience.as_secs()).max(HANG_LIMIT).min(limits.timeout);
        let (copy, answers) = (None, HashMap::new());
        let lab = Self {
            stack,
            candidate,
            settings,
            limits,
            hang_limit,
            thinks,
            was_resident,
            copy,
            answers,
            lost: false,
        };
        let is_silent = matches!(reply.outcome, Outcome::Timeout | Outcome::ContextOverflow);
        if is_silent || (reply.outcome.is_transport_failure() && !lab.is_well(server).await) {
            return Err(Error::unavailable(format!(
                "`{}` does not answer a short question",
                lab.settings.model
            ))
            .detail(canary.evidence())
            .help("read the server's log, or raise --timeout"));
        }
        Ok((lab, canary))
    }

    /// Leaves the memory of the candidate's own server as it was found.
    pub async fn release(&self) {
        if !self.was_resident && !self.lost {
            _ = self.stack.server(self.candidate).unload(&self.settings).await;
        }
    }

    pub fn stop_copy(&mut self) {
        self.copy.take_if(|copy| copy.is_ok());
    }

    pub fn hazard(&self, schema: &Value) -> Option<Hazard> {
        self.stack.server(self.candidate).hazard(schema)
    }

    pub fn risk(&self, schema: &Value, declared: Risk) -> Risk {
        if self.hazard(schema).is_some() { Risk::Server } else { declared }
    }

    /// An error says why the request was not sent.
    pub async fn ask(&mut self, question: Question<'_>) -> Result<Answer, String> {
        let key = sha256_of_json(&(question.messages, question.schema));
        if let Some(answer) = self.answers.get(&key).filter(|_| !question.afresh) {
            return Ok(answer.clone());
        }
        let own = self.stack.server(self.candidate);
        let risk = self.risk(question.schema, question.risk);
        let copy = if risk > Risk::None && own.managed().is_none() { self.copy(risk).await? } else { None };
        if self.lost && copy.is_none() {
            return Err("the server is gone".to_owned());
        }
        let server = copy.as_deref().unwrap_or(own);
        let limit = if risk == Risk::Server && !self.thinks { self.hang_limit } else { self.limits.timeout };
        let (answer, is_back) = self.ask_until_sure(server, question, limit).await;
        match (is_back, &copy) {
            (true, _) => {}
            (false, Some(_)) => self.copy = Some(Err("the private copy did not come back".to_owned())),
            (false, None) => self.lost = true,
        }
        let answer = answer.ok_or("the server is gone")?;
        let answer = Answer { private_copy: copy.is_some(), ..answer };
        self.answers.insert(key, answer.clone());
        Ok(answer)
    }

    /// The private copy, or nothing when the user's own server may take its place.
    async fn copy(&mut self, risk: Risk) -> Result<Option<Rc<dyn Server>>, String> {
        let copy = match self.copy.take() {
            Some(copy) => copy,
            None => self.start_copy().await.map_err(|error| error.message),
        };
        match self.copy.insert(copy) {
            Ok(copy) => Ok(Some(Rc::clone(copy))),
            Err(_) if risk < Risk::Server || self.limits.allow_crash => Ok(None),
            Err(why) => Err(format!(
                "it may kill the whole server, and there is no private copy ({why}). --allow-crash sends it anyway"
            )),
        }
    }

    async fn start_copy(&self) -> Result<Rc<dyn Server>> {
        let copy = self.stack.private_copy(self.candidate).await?;
        self.release().await;
        copy.load(&self.settings).await?;
        Ok(copy)
    }

    /// Sends once more what failed without a clear cause. Also tells whether the server can go on.
    async fn ask_until_sure(
        &self,
        server: &dyn Server,
        question: Question<'_>,
        limit: Duration,
    ) -> (Option<Answer>, bool) {
        let mut earlier = None;
        for _ in 0..2 {
            let reply = self.send(server, question, limit).await;
            if !reply.outcome.is_transport_failure() {
                return (Some(Answer { reply, earlier, ..Answer::default() }), true);
            }
            let (server_died, is_back) = self.recover(server, reply.outcome).await;
            if reply.unreachable {
                // It was down before this schema reached it.
                if is_back {
                    continue;
                }
                break;
            } else if server_died || !is_back || reports_crash(&reply) || earlier.is_some() {
                return (Some(Answer { reply, earlier, server_died, private_copy: false }), is_back);
            }
            earlier = Some(reply);
        }
        let is_back = earlier.is_some() && is_up(server).await;
        (earlier.map(|reply| Answer { reply, ..Answer::default() }), is_back)
    }

    /// Whether the server had died, and whether it answers a plain request now.
    async fn recover(&self, server: &dyn Server, after: Outcome) -> (bool, bool) {
        let died = !is_up(server).await;
        let may_be_stuck = after == Outcome::Timeout && server.managed().is_some();
        if !died && !may_be_stuck && self.is_well(server).await {
            return (false, true);
        }
        // A server that is on its way down may still have told its version.
        let died = died || !is_up(server).await;
        if let Some(managed) = server.managed() {
            managed.stop();
            _ = managed.revive().await;
        } else {
            let start = Instant::now();
            while !is_up(server).await && start.elapsed() < COMEBACK_LIMIT {
                sleep(POLL).await;
            }
        }
        (died, server.load(&self.settings).await.is_ok() && self.is_well(server).await)
    }

    /// Also pays for the load after a crash, so that the next probe does not.
    async fn is_well(&self, server: &dyn Server) -> bool {
        let settings = &Settings { max_tokens: 1, ..self.settings.clone() };
        let (messages, timeout) =
            (&[Message::new("system", "Chat."), Message::new("user", "Hi")], self.limits.timeout);
        let reply = server.chat(&Chat { settings, messages, schema: None, seed: 0, timeout }).await;
        !reply.outcome.is_transport_failure()
    }

    async fn send(&self, server: &dyn Server, question: Question<'_>, timeout: Duration) -> Reply {
        let Question { messages, schema, tokens, .. } = question;
        let max_tokens = if self.thinks { self.settings.max_tokens.max(tokens) } else { tokens };
        let settings = &Settings { max_tokens, ..self.settings.clone() };
        server.chat(&Chat { settings, messages, schema: Some(schema), seed: 0, timeout }).await
    }
}

async fn is_up(server: &dyn Server) -> bool {
    timeout(LIVENESS_LIMIT, server.version()).await.is_ok_and(|version| version.is_ok())
}

/// The candidate's settings without chance. Those that shape the loaded model stay, so that it is not reloaded.
fn greedy(server: &dyn Server, mut settings: Settings) -> Settings {
    settings.options.shift_remove("stop");
    for (name, value) in [("temperature", 0), ("repeat_penalty", 1)] {
        let option = Options::from([(name.to_owned(), Setting::Integer(value))]);
        if server.check_options(&option).is_ok() {
            settings.options.extend(option);
        }
    }
    settings
}
