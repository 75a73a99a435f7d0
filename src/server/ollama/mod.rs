//! Ollama's native API.

mod catalogue;
mod chat;
mod memory;
mod options;
mod overflow;

use std::cell::Cell;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;

pub(super) use catalogue::full_name;

use super::http::{Connections, Http, QUESTION_LIMIT};
use super::{
    Chat, Endpoint, Hazard, ModelInfo, Options, PromptCache, Reply, Resident, Server, Settings, hazard,
};
use crate::error::Result;

type Release = (u32, u32, u32);

/// From this release `truncate: false` is obeyed. Before it, nothing shows that a prompt was cut.
const REPORTS_OVERFLOW: Release = (0, 12, 6);
/// From this release older prompts come back from RAM.
const KEEPS_OLD_PROMPTS: Release = (0, 30, 0);

pub(super) struct Ollama {
    http: Http,
    /// Unknown for a development build, which then gets every precaution.
    release: Cell<Option<Release>>,
}

impl Ollama {
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let hint = "start it with `ollama serve`, or name another server with --url or OLLAMA_HOST";
        Ok(Self { http: Http::new(endpoint, Connections::Reused, hint)?, release: Cell::new(None) })
    }
}

fn parse_release(version: &str) -> Option<Release> {
    let mut numbers = version.trim_start_matches('v').split(['.', '-', '+']).map(|part| part.parse().ok());
    Some((numbers.next()??, numbers.next()??, numbers.next()??)).filter(|&release| release != (0, 0, 0))
}

#[async_trait(?Send)]
impl Server for Ollama {
    fn endpoint(&self) -> Endpoint {
        self.http.endpoint.clone()
    }

    async fn version(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Answer {
            version: String,
        }
        let Answer { version } = self.http.ask("/api/version", None, QUESTION_LIMIT).await?;
        self.release.set(parse_release(&version));
        Ok(Some(version))
    }

    fn prompt_cache(&self) -> PromptCache {
        match self.release.get() {
            Some(release) if release < KEEPS_OLD_PROMPTS => PromptCache::Latest,
            _ => PromptCache::UntilUnload,
        }
    }

    fn is_own_process(&self, name: &str) -> bool {
        name.to_lowercase().contains("ollama")
    }

    fn check_options(&self, options: &Options) -> Result<()> {
        options::check(options, self.release.get())
    }

    fn hazard(&self, schema: &Value) -> Option<Hazard> {
        hazard::find(schema, true)
    }

    async fn inspect(&self, model: &str) -> Result<ModelInfo> {
        catalogue::inspect(&self.http, model).await
    }

    async fn digest(&self, model: &str) -> Result<Option<String>> {
        catalogue::digest(&self.http, model).await
    }

    async fn residents(&self) -> Result<Vec<Resident>> {
        memory::residents(&self.http).await
    }

    async fn load(&self, settings: &Settings) -> Result<Option<Resident>> {
        memory::load(&self.http, settings).await
    }

    async fn unload(&self, settings: &Settings) -> Result<()> {
        memory::unload(&self.http, &settings.model).await
    }

    fn request_body(&self, chat: &Chat) -> String {
        chat::body(chat)
    }

    async fn chat(&self, chat: &Chat) -> Reply {
        let mut reply = chat::send(&self.http, chat).await;
        let reports_overflow = self.release.get().is_some_and(|release| release >= REPORTS_OVERFLOW);
        overflow::detect(&self.http, chat, &mut reply, reports_overflow).await;
        reply
    }
}
