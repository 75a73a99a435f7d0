//! Loading and unloading, and `/api/ps`.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::catalogue::{Listed, inspect, list};
use super::chat;
use crate::error::{Error, Result};
use crate::server::http::{Http, LOAD_LIMIT, QUESTION_LIMIT, error_text};
use crate::server::model::cannot_load;
use crate::server::{Chat, Resident, Settings};

const UNLOAD_LIMIT: Duration = Duration::from_mins(2);

impl From<Listed> for Resident {
    fn from(listed: Listed) -> Self {
        Self { name: listed.name, memory_bytes: listed.size, gpu_bytes: listed.size_vram }
    }
}

pub(super) async fn residents(http: &Http) -> Result<Vec<Resident>> {
    Ok(list(http, "/api/ps").await?.into_iter().map(Resident::from).collect())
}

/// The runner that serves a model. Tags with the same weights share one, listed under the tag that started it.
async fn runner_of(http: &Http, model: &str) -> Result<Option<Listed>> {
    let mut loaded = list(http, "/api/ps").await?;
    if let Some(own) = loaded.iter().position(|listed| listed.is(model)) {
        return Ok(Some(loaded.swap_remove(own)));
    }
    let weights = async |name: &str| inspect(http, name).await.ok()?.facts.weights_sha256;
    for other in loaded {
        if let Some(theirs) = weights(&other.name).await
            && Some(theirs) == weights(model).await
        {
            return Ok(Some(other));
        }
    }
    Ok(None)
}

pub(super) async fn load(http: &Http, settings: &Settings) -> Result<Option<Resident>> {
    let Settings { model, context, .. } = settings;
    let cannot_load = |why| cannot_load(model, why);
    let body = chat::body(&Chat { settings, messages: &[], schema: None, seed: 0, timeout: LOAD_LIMIT });
    let answer: Value =
        http.ask("/api/chat", Some(body), LOAD_LIMIT).await.map_err(|error| cannot_load(error.message))?;
    if !answer["error"].is_null() {
        return Err(cannot_load(error_text(&answer["error"])));
    }
    let runner = runner_of(http, model).await?;
    if let Some(granted) = runner.as_ref().and_then(|runner| runner.context_length)
        && (1..*context).contains(&granted)
    {
        return Err(Error::drift(format!(
            "the server gave `{model}` a context of {granted} tokens, not {context}"
        ))
        .help(format!("set context={granted} or less")));
    }
    Ok(runner.map(Resident::from))
}

/// The request returns before the unload is done, so this waits for it.
pub(super) async fn unload(http: &Http, model: &str) -> Result<()> {
    let Some(runner) = runner_of(http, model).await? else { return Ok(()) };
    let body = json!({"model": model, "messages": [], "keep_alive": 0, "stream": false});
    http.ask::<Value>("/api/chat", Some(body.to_string()), QUESTION_LIMIT).await?;
    let start = Instant::now();
    while list(http, "/api/ps").await?.iter().any(|listed| listed.name == runner.name) {
        if start.elapsed() > UNLOAD_LIMIT {
            return Err(Error::unavailable(format!(
                "`{model}` is still loaded two minutes after it was unloaded"
            ))
            .help("another client is probably using it: wait until that is done"));
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}
