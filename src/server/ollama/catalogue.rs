//! `/api/tags` and `/api/show`: which models there are, and what each is made of.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::digest::{sha256, sha256_of_json};
use crate::error::{Error, Result, closest};
use crate::server::http::{Http, QUESTION_LIMIT};
use crate::server::model::{cloud_model, refuse_cloud_name};
use crate::server::{ModelFacts, ModelInfo};

/// An entry of `/api/tags` or `/api/ps`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Listed {
    pub name: String,
    pub digest: Option<String>,
    pub size: u64,
    pub size_vram: u64,
    pub context_length: Option<u32>,
    remote_host: Option<String>,
}

impl Listed {
    pub fn is(&self, model: &str) -> bool {
        full_name(&self.name) == full_name(model)
    }
}

pub(super) async fn list(http: &Http, path: &str) -> Result<Vec<Listed>> {
    #[derive(Deserialize)]
    struct Answer {
        models: Option<Vec<Listed>>,
    }
    Ok(http.ask::<Answer>(path, None, QUESTION_LIMIT).await?.models.unwrap_or_default())
}

/// Ollama ignores letter case, and supplies its own registry, namespace and tag.
pub fn full_name(model: &str) -> String {
    let model = model.to_lowercase();
    let short = model.trim_start_matches("registry.ollama.ai/").trim_start_matches("library/");
    let tagged = short.rsplit('/').next().is_some_and(|last| last.contains(':'));
    if tagged { short.to_owned() } else { format!("{short}:latest") }
}

pub(super) async fn digest(http: &Http, model: &str) -> Result<Option<String>> {
    Ok(list(http, "/api/tags")
        .await?
        .into_iter()
        .find(|listed| listed.is(model))
        .and_then(|listed| listed.digest))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    license: String,
    modelfile: String,
    parameters: String,
    template: String,
    system: String,
    renderer: String,
    parser: String,
    messages: Option<Vec<Value>>,
    remote_host: Option<String>,
    details: Value,
    model_info: Value,
    capabilities: Option<Vec<String>>,
}

pub(super) async fn inspect(http: &Http, model: &str) -> Result<ModelInfo> {
    refuse_cloud_name(model)?;
    let all = list(http, "/api/tags").await?;
    let Some(listed) = all.iter().find(|listed| listed.is(model)) else {
        let near = closest(model, all.iter().map(|listed| listed.name.as_str()));
        let guess = near.map(|name| format!("did you mean `{name}`? ")).unwrap_or_default();
        return Err(Error::input(format!("the server at {} has no model `{model}`", http.endpoint)).help(
            format!("{guess}`ollama list` shows the models, and `ollama pull {model}` downloads one"),
        ));
    };
    let shown: Shown =
        http.ask("/api/show", Some(json!({"model": model}).to_string()), QUESTION_LIMIT).await?;
    if [&listed.remote_host, &shown.remote_host].into_iter().flatten().any(|host| !host.is_empty()) {
        return Err(cloud_model(model));
    }
    Ok(describe(listed, &shown))
}

fn describe(listed: &Listed, shown: &Shown) -> ModelInfo {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let architecture = text(&shown.model_info["general.architecture"]);
    let context_key = format!("{}.context_length", architecture.as_deref().unwrap_or_default());
    let license_line = shown.license.lines().map(str::trim).find(|line| !line.is_empty());
    let weights = blobs(&shown.modelfile, "FROM ").next();
    let addons = blobs(&shown.modelfile, "FROM ").skip(1).chain(blobs(&shown.modelfile, "ADAPTER "));
    // The server lists them in random order.
    let mut parameters: Vec<Vec<&str>> =
        shown.parameters.lines().map(|line| line.split_whitespace().collect()).collect();
    parameters.sort();
    let facts = ModelFacts {
        weights_sha256: weights.map(|(_, hash)| hash.to_owned()),
        manifest_digest: listed.digest.clone(),
        quantization: text(&shown.details["quantization_level"]),
        parameter_count: shown.model_info["general.parameter_count"].as_u64(),
        size_bytes: Some(listed.size),
        context_limit: shown.model_info[context_key].as_u64().and_then(|limit| limit.try_into().ok()),
        architecture,
        can_think: Some(shown.capabilities.iter().flatten().any(|capability| capability == "thinking")),
        license: license_line
            .map(|line| line.chars().take(120).collect())
            .or_else(|| text(&shown.model_info["general.license"])),
        template_sha256: Some(sha256([&*shown.template, &shown.renderer, &shown.parser].concat())),
        system_sha256: Some(sha256_of_json(&(&shown.system, shown.messages.as_deref().unwrap_or_default()))),
        parameters_sha256: Some(sha256_of_json(&parameters)),
        addons_sha256: Some(addons.map(|(_, hash)| hash.to_owned()).collect()),
        ..ModelFacts::default()
    };
    ModelInfo {
        trained_context: facts.context_limit,
        facts,
        weights_path: weights.map(|(path, _)| PathBuf::from(path)),
    }
}

/// The path and hash of each blob that a Modelfile names with `command`.
fn blobs<'a>(modelfile: &'a str, command: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    modelfile.lines().filter_map(move |line| {
        let path = line.strip_prefix(command)?.trim().trim_matches('"');
        let (_, hash) = path.rsplit_once("sha256-")?;
        (hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some((path, hash))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(modelfile: &str, parameters: &str) -> ModelFacts {
        let shown = Shown { modelfile: modelfile.into(), parameters: parameters.into(), ..Shown::default() };
        describe(&Listed::default(), &shown).facts
    }

    #[test]
    fn the_weights_are_the_first_uncommented_blob() {
        let [old, weights, projector, adapter] = ["0", "a", "b", "c"].map(|digit| digit.repeat(64));
        let modelfile = format!(
            "# FROM /x/sha256-{old}\r\nFROM C:\\My Models\\sha256-{weights}\r\nADAPTER /x/sha256-{adapter}\nFROM /x/sha256-{projector}"
        );
        let facts = facts(&modelfile, "");
        assert_eq!(facts.weights_sha256, Some(weights));
        assert_eq!(facts.addons_sha256, Some(vec![projector, adapter]));
    }

    #[test]
    fn a_model_without_a_blob_has_no_weights_hash() {
        assert_eq!(facts("FROM qwen3:8b-mlx", "").weights_sha256, None);
    }

    #[test]
    fn the_order_of_parameters_does_not_change_their_hash() {
        assert_eq!(facts("", "top_k  4\nstop \"a\""), facts("", "stop   \"a\"\ntop_k 4"));
        assert_ne!(facts("", "top_k 4"), facts("", "top_k 5"));
    }

    #[test]
    fn a_name_without_a_tag_means_latest() {
        let listed = Listed { name: "Qwen3:latest".into(), ..Listed::default() };
        assert!(listed.is("qwen3") && listed.is("library/qwen3:latest") && !listed.is("qwen3:8b"));
    }
}
