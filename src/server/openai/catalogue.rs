//! `/v1/models`, and llama-server's `/props`: the little that these servers tell about a model.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::OpenAi;
use crate::digest::{sha256, sha256_of_json};
use crate::error::{Error, Result, suggest};
use crate::server::http::QUESTION_LIMIT;
use crate::server::model::refuse_cloud_name;
use crate::server::{ModelFacts, ModelInfo};

#[derive(Deserialize)]
pub(super) struct Listed {
    id: String,
    aliases: Option<Vec<String>>,
    pub owned_by: Option<String>,
    /// vLLM: where the weights came from, and the context.
    root: Option<String>,
    max_model_len: Option<u32>,
    /// llama-server.
    #[serde(default)]
    meta: Value,
}

pub(super) async fn list(server: &OpenAi) -> Result<Vec<Listed>> {
    #[derive(Deserialize)]
    struct Answer {
        data: Option<Vec<Listed>>,
        /// Its absence tells another service from a server with no models.
        object: Option<String>,
    }
    let path = server.path("/models");
    match server.http.ask(&path, None, QUESTION_LIMIT).await? {
        Answer { data: None, object: None } => Err(server.http.unexpected(&path, "with no list of models")),
        Answer { data, .. } => Ok(data.unwrap_or_default()),
    }
}

#[derive(Deserialize)]
pub(super) struct Props {
    pub build_info: Option<String>,
    /// Only builds that survive a `(?` group have it. The build number cannot tell: packagers reset it.
    pub ui_settings: Option<Value>,
    model_path: Option<PathBuf>,
    chat_template: Option<String>,
    total_slots: Option<u32>,
    default_generation_settings: Value,
}

pub(super) async fn props(server: &OpenAi) -> Result<Props> {
    server.http.ask("/props", None, QUESTION_LIMIT).await
}

/// llama-server answers under any name, so a wrong one would put another model's name on the results.
pub(super) async fn inspect(server: &OpenAi, model: &str, props: Option<Props>) -> Result<ModelInfo> {
    refuse_cloud_name(model)?;
    let all = list(server).await?;
    // A router has no model of its own.
    let props = props.filter(|props| props.model_path.as_ref().is_some_and(|path| path != "none"));
    let path = props.as_ref().and_then(|props| props.model_path.clone());
    let is_the_file =
        |path: &Path| path == model || [path.file_name(), path.file_stem()].contains(&Some(model.as_ref()));
    let named = |listed: &&Listed| {
        listed.id == model
            || listed.aliases.iter().flatten().any(|alias| alias == model)
            || path.as_deref().is_some_and(is_the_file)
    };
    let Some(listed) = all.iter().find(named) else {
        return Err(Error::input(format!("the server at {} has no model `{model}`", server.http.endpoint))
            .help(suggest(model, all.iter().map(|listed| listed.id.as_str()))));
    };
    let tokens = |value: &Value| value.as_u64().and_then(|tokens| u32::try_from(tokens).ok());
    let mut facts = ModelFacts {
        source: listed.root.clone(),
        parameter_count: listed.meta["n_params"].as_u64(),
        size_bytes: listed.meta["size"].as_u64(),
        context_limit: listed.max_model_len.or(tokens(&listed.meta["n_ctx"])),
        context_fixed: true,
        ..ModelFacts::default()
    };
    if let Some(props) = props {
        let defaults = &props.default_generation_settings;
        let sampling = defaults["params"].as_object().into_iter().flatten();
        let sampling: Vec<_> = sampling.filter(|(_, value)| value.is_number() || value.is_array()).collect();
        facts.source = path.as_deref().and_then(Path::file_name).map(|name| name.display().to_string());
        facts.context_limit = tokens(&defaults["n_ctx"]).or(facts.context_limit);
        facts.slots = props.total_slots;
        facts.parameters_sha256 = Some(sha256_of_json(&sampling));
        facts.template_sha256 = props.chat_template.as_ref().map(sha256);
        // A template without this switch may still think, so its absence shows nothing.
        facts.can_think = props.chat_template.filter(|text| text.contains("enable_thinking")).map(|_| true);
    }
    Ok(ModelInfo { facts, weights_path: path, trained_context: tokens(&listed.meta["n_ctx_train"]) })
}
