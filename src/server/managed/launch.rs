//! A manifest's `managed` table, and the command that it stands for.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::server::ServerKind;
use crate::spelled_enum;

const MAX_PARALLEL: u32 = 256;

/// All that a server inherits from our environment: where its libraries are, and which devices it may use.
const INHERITED: [&str; 4] = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "GGML_VK_VISIBLE_DEVICES"];
const INHERITED_PREFIXES: [&str; 7] = ["CUDA_", "NVIDIA_", "HIP_", "ROCR_", "HSA_", "VK_", "ONEAPI_"];

spelled_enum! {
    /// How the attention cache is stored.
    #[derive(Default)]
    KvCache {
        #[default]
        F16 = "f16",
        Q8 = "q8_0",
        Q4 = "q4_0",
    }
}

/// How we start a server. Freezing writes out the defaults.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub binary: PathBuf,
    /// Ollama's models folder, which is only read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models_dir: Option<PathBuf>,
    /// How many requests the server works on at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel: Option<u32>,
    #[serde(default)]
    pub kv_cache: KvCache,
    /// Absent leaves it to the binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flash_attention: Option<bool>,
    /// For llama-server. Ollama takes these two with each request, as options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threads: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_layers: Option<u32>,
}

impl Launch {
    /// Makes the paths absolute. A binary's bare name is looked up in `PATH`.
    pub fn locate(&mut self, base: &Path) {
        let absolute = |path: &Path| absolute(path, base);
        let is_bare = self.binary.parent() == Some(Path::new(""));
        let folders = std::env::var_os("PATH").filter(|_| is_bare).unwrap_or_default();
        let mut in_path = std::env::split_paths(&folders).map(|folder| folder.join(&self.binary));
        self.binary =
            in_path.find(|path| path.is_absolute() && path.is_file()).unwrap_or(absolute(&self.binary));
        self.models_dir = self.models_dir.as_deref().map(absolute);
    }

    /// The absolute path of a model that is given as a file.
    pub fn locate_model(model: &str, base: &Path) -> Option<String> {
        Some(absolute(Path::new(model), base)).filter(|file| file.is_file())?.to_str().map(str::to_owned)
    }

    /// Writes out the defaults, and refuses settings that a server would quietly drop.
    pub fn settle(&mut self, kind: ServerKind, concurrency: u32) -> Result<()> {
        if kind == ServerKind::Ollama && self.threads.or(self.gpu_layers).is_some() {
            return Err(Error::input("`threads` and `gpu_layers` are for llama-server")
                .help("for Ollama, give the candidate the options `num_thread` and `num_gpu`"));
        }
        let parallel = *self.parallel.get_or_insert(concurrency);
        if !(1..=MAX_PARALLEL).contains(&parallel) {
            return Err(
                Error::input(format!("`parallel` is {parallel}")).help(format!("choose 1 to {MAX_PARALLEL}"))
            );
        }
        if self.kv_cache != KvCache::F16 && !*self.flash_attention.get_or_insert(true) {
            return Err(Error::input(format!("a `kv_cache` of {} needs flash attention", self.kv_cache))
                .help("set `flash_attention` to true, or `kv_cache` to f16"));
        }
        self.models_dir = self.models_dir.take().or_else(usual_models_dir);
        Ok(())
    }

    pub(super) fn slots(&self) -> u32 {
        self.parallel.unwrap_or(1)
    }

    fn command(&self, scratch: &Path) -> Command {
        let is_inherited = |(name, _): &(OsString, OsString)| {
            let name = name.to_string_lossy();
            INHERITED.contains(&&*name) || INHERITED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let mut command = Command::new(&self.binary);
        command.env_clear().envs(std::env::vars_os().filter(is_inherited));
        command.env("HOME", scratch).env("TMPDIR", scratch).current_dir(scratch);
        command
    }

    /// Ollama tidies its models folder when it starts, so it gets one of its own, with links to the user's.
    pub(super) fn ollama(&self, scratch: &Path) -> Result<Command> {
        let is_store = |folder: &&PathBuf| folder.join("manifests").is_dir();
        let Some(store) = self.models_dir.as_ref().filter(is_store) else {
            let place = self.models_dir.as_ref().map(|folder| format!(" in {}", folder.display()));
            return Err(Error::input(format!("there are no Ollama models{}", place.unwrap_or_default()))
                .help("name the folder that holds `blobs` and `manifests` with --models-dir"));
        };
        let own = scratch.join("models");
        let link_both = || {
            std::fs::create_dir(&own)?;
            ["blobs", "manifests"].iter().try_for_each(|part| link(&store.join(part), &own.join(part)))
        };
        link_both().map_err(|cause| Error::cannot_write(&own, &cause))?;
        let mut command = self.command(scratch);
        command.arg("serve").env("OLLAMA_MODELS", own).envs([
            ("OLLAMA_HOST", "127.0.0.1:0"),
            ("OLLAMA_NO_CLOUD", "1"),
            ("OLLAMA_NOPRUNE", "1"),
            ("OLLAMA_NUM_PARALLEL", &self.slots().to_string()),
            ("OLLAMA_KV_CACHE_TYPE", self.kv_cache.as_str()),
        ]);
        command.envs(self.flash_attention.map(|on| ("OLLAMA_FLASH_ATTENTION", on.to_string())));
        Ok(command)
    }

    pub(super) fn llama_server(&self, scratch: &Path, weights: &Path, context: u32) -> Command {
        let mut command = self.command(scratch);
        command.args(["--host", "127.0.0.1", "--port", "0", "--jinja", "--model"]).arg(weights);
        // The slots share out the context between them.
        let (slots, total) = (self.slots(), u64::from(self.slots()) * u64::from(context));
        command.args(["--parallel", &slots.to_string(), "--ctx-size", &total.to_string()]);
        command.args(["--cache-type-k", self.kv_cache.as_str(), "--cache-type-v", self.kv_cache.as_str()]);
        if let Some(on) = self.flash_attention {
            command.args(["--flash-attn", if on { "on" } else { "off" }]);
        }
        for (flag, number) in [("--threads", self.threads), ("--n-gpu-layers", self.gpu_layers)] {
            command.args(number.iter().flat_map(|number| [flag.to_owned(), number.to_string()]));
        }
        // As variables, because a build that lacks the feature would refuse the flag.
        command.envs([("LLAMA_OFFLINE", "1"), ("LLAMA_ARG_CACHE_RAM", "0")]);
        command
    }

    /// The line of an Ollama log which says that one of these settings was dropped.
    pub(super) fn dropped<'a>(&self, log: &'a str) -> Option<&'a str> {
        let wanted = [
            (self.flash_attention == Some(true), "flash attention enabled but"),
            (self.kv_cache != KvCache::F16, "kv cache"),
            (self.kv_cache != KvCache::F16, "OLLAMA_KV_CACHE_TYPE"),
            (self.slots() > 1, "support parallel requests"),
        ];
        let mut warnings = log.lines().filter(|line| line.contains("level=WARN"));
        warnings.find(|line| wanted.iter().any(|&(is_set, words)| is_set && line.contains(words)))
    }
}

/// No shell expands a `~` in a file, or in the middle of a candidate's settings.
fn absolute(path: &Path, base: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = in_home.unwrap_or_else(|| base.join(path));
    std::path::absolute(&path).unwrap_or(path)
}

/// Where Ollama would look, and then where its Linux service does.
fn usual_models_dir() -> Option<PathBuf> {
    if let Some(named) = std::env::var_os("OLLAMA_MODELS").filter(|named| !named.is_empty()) {
        return std::path::absolute(named).ok();
    }
    let homes = std::env::home_dir().into_iter().chain([PathBuf::from("/usr/share/ollama")]);
    homes.map(|home| home.join(".ollama/models")).find(|folder| folder.join("manifests").is_dir())
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_dir(original, link)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quantized_cache_turns_flash_attention_on_and_is_refused_without_it() {
        let mut launch = Launch { kv_cache: KvCache::Q8, ..Launch::default() };
        launch.settle(ServerKind::Ollama, 3).unwrap();
        assert_eq!((launch.flash_attention, launch.parallel), (Some(true), Some(3)));
        assert!(Launch { flash_attention: Some(false), ..launch }.settle(ServerKind::Ollama, 1).is_err());
    }

    #[test]
    fn a_warning_counts_only_for_a_setting_that_was_asked_for() {
        let log = "level=INFO msg=\"kv cache\"\nlevel=WARN msg=\"flash attention enabled but not supported by gpu\"";
        assert_eq!(Launch::default().dropped(log), None);
        assert_eq!(
            Launch { flash_attention: Some(true), ..Launch::default() }.dropped(log),
            log.lines().nth(1)
        );
    }
}
