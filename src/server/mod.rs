//! Talking to model servers: one trait, and what each kind of server needs to be measured correctly.

mod chat;
mod endpoint;
mod failure;
mod hazard;
mod http;
mod managed;
mod model;
mod ollama;
mod openai;
mod options;
mod reply;
mod setting;

use std::rc::Rc;

use async_trait::async_trait;
use serde_json::Value;

pub use chat::{Chat, Settings};
pub use endpoint::Endpoint;
pub use hazard::Hazard;
pub use managed::{KvCache, Launch, Managed};
pub use model::{ModelFacts, ModelInfo, Resident};
pub use openai::Dialect;
pub use reply::{Outcome, Reply, ServerTimings};
pub use setting::{Options, Setting, Think};

use crate::error::Result;
use crate::spelled_enum;

spelled_enum! {
    /// Which API a server speaks.
    #[derive(Default)]
    ServerKind {
        #[default]
        Ollama = "ollama",
        LlamaCpp = "llama.cpp",
        OpenAi = "openai",
    }
}

spelled_enum! {
    /// How long a server remembers earlier prompts.
    PromptCache {
        /// Each slot holds its latest prompt, so any other request evicts it.
        Latest = "latest-prompt",
        /// Older prompts come back too, until the model is unloaded.
        UntilUnload = "until-unload",
        /// Every request turns reuse off, so not even the instructions are cached.
        Off = "off",
        /// The server neither tells nor can be told.
        Unknown = "unknown",
    }
}

/// A model server. Only [`Server::chat`] is timed.
#[async_trait(?Send)]
pub trait Server {
    /// A managed server has another port after each start.
    fn endpoint(&self) -> Endpoint;

    /// The server's controls, if we started it.
    fn managed(&self) -> Option<&Managed> {
        None
    }

    /// Asks the server what it is, which also shows that it is up.
    async fn version(&self) -> Result<Option<String>>;

    /// The software behind an OpenAI-compatible API, once [`Server::version`] has answered.
    fn dialect(&self) -> Option<Dialect> {
        None
    }

    /// Takes a manifest's word for the dialect, until the server is asked.
    fn assume(&self, _dialect: Dialect) {}

    /// Known once [`Server::version`] has answered.
    fn prompt_cache(&self) -> PromptCache;

    /// Whether a process of this name is the server itself, and not a tunnel to it.
    fn is_own_process(&self, name: &str) -> bool;

    /// Refuses sampling options that the server would silently ignore.
    fn check_options(&self, options: &Options) -> Result<()>;

    /// The part of a schema that is known to kill the whole server.
    fn hazard(&self, schema: &Value) -> Option<Hazard>;

    /// Describes a model without loading it. A missing model is an input error.
    async fn inspect(&self, model: &str) -> Result<ModelInfo>;

    /// What a model's name points to now: cheap enough to ask while requests are timed.
    async fn digest(&self, model: &str) -> Result<Option<String>>;

    /// The models in memory.
    async fn residents(&self) -> Result<Vec<Resident>>;

    /// Returns when the model is ready to answer.
    async fn load(&self, settings: &Settings) -> Result<Option<Resident>>;

    fn can_unload(&self) -> bool {
        true
    }

    /// Returns when the model and its prompt cache are gone, where the server can unload.
    async fn unload(&self, settings: &Settings) -> Result<()>;

    /// The body of the request, exactly as [`Server::chat`] sends it.
    fn request_body(&self, chat: &Chat) -> String;

    /// Sends one attempt. Every failure is an [`Outcome`].
    async fn chat(&self, chat: &Chat) -> Reply;
}

/// A client for a server. Nothing is sent yet.
pub fn client(kind: ServerKind, endpoint: Endpoint) -> Result<Rc<dyn Server>> {
    match kind {
        ServerKind::Ollama => Ok(Rc::new(ollama::Ollama::new(endpoint)?)),
        ServerKind::LlamaCpp => Ok(Rc::new(openai::OpenAi::llama_cpp(endpoint, None)?)),
        ServerKind::OpenAi => Ok(Rc::new(openai::OpenAi::generic(endpoint)?)),
    }
}
