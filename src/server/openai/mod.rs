//! OpenAI's chat API, as llama-server, vLLM, LM Studio and others speak it.

mod catalogue;
mod chat;
mod dialect;
mod overflow;

use std::cell::Cell;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

pub use dialect::Dialect;

use super::http::{Connections, Http, LOAD_LIMIT, QUESTION_LIMIT};
use super::model::cannot_load;
use super::{
    Chat, Endpoint, Hazard, ModelInfo, Options, Outcome, PromptCache, Reply, Resident, Server, Settings,
    hazard,
};
use crate::error::Result;
use crate::suite::Message;

pub(super) struct OpenAi {
    /// At the server's root.
    http: Http,
    /// What comes before each path of the API.
    prefix: &'static str,
    /// Whether it was named as llama-server, whose `/props` tells more.
    has_props: bool,
    dialect: Cell<Option<Dialect>>,
    /// Known only of a server that we started.
    own_cache: Option<PromptCache>,
    survives_groups: Cell<bool>,
    fitted: overflow::Fitted,
}

impl OpenAi {
    /// An address with a path is the API's base, as in OpenAI's own clients.
    pub fn generic(endpoint: Endpoint) -> Result<Self> {
        let (root, had_v1) = endpoint.without_v1();
        let prefix = if had_v1 || !root.has_path() { "/v1" } else { "" };
        Ok(Self {
            // llama-server promises to keep a connection, and closes it after each stream.
            http: Http::new(root, Connections::Fresh, "start the server, or name another with --url")?,
            prefix,
            has_props: false,
            dialect: Cell::new(None),
            own_cache: None,
            survives_groups: Cell::new(false),
            fitted: overflow::Fitted::default(),
        })
    }

    pub fn llama_cpp(endpoint: Endpoint, own_cache: Option<PromptCache>) -> Result<Self> {
        let dialect = Cell::new(Some(Dialect::LlamaCpp));
        Ok(Self { prefix: "/v1", has_props: true, dialect, own_cache, ..Self::generic(endpoint)? })
    }

    fn path(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }
}

#[async_trait(?Send)]
impl Server for OpenAi {
    fn endpoint(&self) -> Endpoint {
        self.http.endpoint.clone()
    }

    async fn version(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Answer {
            version: String,
        }
        if self.has_props {
            let props = catalogue::props(self).await?;
            self.survives_groups.set(props.ui_settings.is_some());
            return Ok(props.build_info);
        }
        let listed = catalogue::list(self).await?;
        self.dialect.set(listed.iter().find_map(|listed| dialect::of_owner(listed.owned_by.as_deref()?)));
        if self.dialect.get() != Some(Dialect::Vllm) {
            return Ok(None);
        }
        // A gateway in front of it may pass on nothing but the API.
        Ok(self.http.ask("/version", None, QUESTION_LIMIT).await.ok().map(|Answer { version }| version))
    }

    fn dialect(&self) -> Option<Dialect> {
        self.dialect.get().filter(|_| !self.has_props)
    }

    fn assume(&self, dialect: Dialect) {
        self.dialect.set(self.dialect.get().or(Some(dialect)));
    }

    fn prompt_cache(&self) -> PromptCache {
        self.own_cache.unwrap_or(dialect::prompt_cache(self.dialect.get()))
    }

    fn is_own_process(&self, name: &str) -> bool {
        let names: &[&str] = match self.dialect.get() {
            Some(Dialect::LlamaCpp) => &["llama-server"],
            Some(Dialect::Vllm) => &["vllm", "python"],
            Some(Dialect::LmStudio) => &["lm studio", "lm-studio", "llmster"],
            None => &["ollama"],
        };
        names.iter().any(|own| name.to_lowercase().contains(own))
    }

    fn check_options(&self, options: &Options) -> Result<()> {
        dialect::options(self.dialect.get())
            .check(options, "is not one that this server is known to read, so it might be ignored")
    }

    /// A server that does not name itself may be Ollama, or have llama.cpp inside.
    fn hazard(&self, schema: &Value) -> Option<Hazard> {
        hazard::find(schema, !self.survives_groups.get())
            .filter(|_| self.dialect.get() != Some(Dialect::Vllm))
    }

    async fn inspect(&self, model: &str) -> Result<ModelInfo> {
        let props = if self.has_props { Some(catalogue::props(self).await?) } else { None };
        catalogue::inspect(self, model, props).await
    }

    async fn digest(&self, _model: &str) -> Result<Option<String>> {
        Ok(None)
    }

    async fn residents(&self) -> Result<Vec<Resident>> {
        Ok(Vec::new())
    }

    /// The API has no word for it, but a server that loads on demand does so for one token.
    async fn load(&self, settings: &Settings) -> Result<Option<Resident>> {
        let settings = &Settings { max_tokens: 1, ..settings.clone() };
        let messages = &[Message::new("user", ".")];
        let chat = Chat { settings, messages, schema: None, seed: 1, timeout: LOAD_LIMIT };
        match chat::send(self, &chat).await {
            Reply { outcome: Outcome::ServerError | Outcome::Timeout, error, .. } => {
                Err(cannot_load(&settings.model, error.unwrap_or_default()))
            }
            _ => Ok(None),
        }
    }

    fn can_unload(&self) -> bool {
        false
    }

    async fn unload(&self, _settings: &Settings) -> Result<()> {
        Ok(())
    }

    fn request_body(&self, chat: &Chat) -> String {
        chat::body(self, chat)
    }

    async fn chat(&self, chat: &Chat) -> Reply {
        let mut reply = chat::send(self, chat).await;
        overflow::detect(self, chat, &mut reply).await;
        reply
    }
}
