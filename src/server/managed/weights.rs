//! The file that a managed llama-server is given for a model.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::server::ollama::full_name;

/// A model is a GGUF file, or a tag in Ollama's models folder, so that both servers can run the same weights.
pub(super) fn find(model: &str, models_dir: Option<&Path>) -> Result<PathBuf> {
    let file = std::path::absolute(model).ok().filter(|path| path.is_file());
    file.or_else(|| blob_of(model, models_dir?)).ok_or_else(|| {
        let folder = models_dir.map(|folder| format!(" in {}", folder.display())).unwrap_or_default();
        Error::input(format!("`{model}` is neither a file nor an Ollama model{folder}"))
            .help("give llama-server the path of a GGUF file, or name Ollama's folder with --models-dir")
    })
}

fn blob_of(model: &str, models_dir: &Path) -> Option<PathBuf> {
    let name = full_name(model);
    let (name, tag) = name.rsplit_once(':')?;
    let named: Vec<&str> = name.split('/').collect();
    let defaults = ["registry.ollama.ai", "library"].into_iter().take(3_usize.saturating_sub(named.len()));
    // Ollama ignores letter case in names.
    let child = |folder: PathBuf, step: &str| {
        let mut entries = folder.read_dir().ok()?.flatten();
        Some(entries.find(|entry| entry.file_name().eq_ignore_ascii_case(step))?.path())
    };
    let path = defaults.chain(named).chain([tag]).try_fold(models_dir.join("manifests"), child)?;
    let manifest: Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    let is_weights = |layer: &&Value| layer["mediaType"] == "application/vnd.ollama.image.model";
    let digest = manifest["layers"].as_array()?.iter().find(is_weights)?["digest"].as_str()?;
    Some(models_dir.join("blobs").join(digest.replace(':', "-"))).filter(|blob| blob.is_file())
}
