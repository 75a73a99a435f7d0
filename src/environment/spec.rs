//! A candidate on the command line: `fast=qwen3:8b,think=false,temperature=0`.

use std::collections::HashSet;
use std::fmt::Display;
use std::str::FromStr;

use super::{Candidate, ServerChoice, ServerSpec};
use crate::error::{Error, Result};
use crate::server::{Setting, Think};

impl Candidate {
    /// A candidate that says anything about a server gets its own, which `flags` complete.
    pub fn from_spec(spec: &str, flags: &ServerChoice, concurrency: u32) -> Result<Self> {
        let mut parts = split_at_commas(spec).map(str::trim);
        let head = parts.next().unwrap_or_default();
        // The settings are not echoed: a URL may hold a password.
        let place = format!("--model {head}");
        let invalid = |why: String| {
            Error::input(why)
                .at(&place)
                .help("write MODEL or NAME=MODEL, then settings: fast=qwen3:8b,think=false,temperature=0")
        };
        let (name, model) = head.split_once('=').unwrap_or(("", head));
        let mut candidate =
            Self { name: name.trim().to_owned(), model: model.trim().to_owned(), ..Self::default() };
        if candidate.model.is_empty() {
            return Err(invalid("the model is missing".to_owned()));
        }
        let (mut seen, mut choice) = (HashSet::new(), ServerChoice::default());
        for part in parts.filter(|part| !part.is_empty()) {
            let (key, text) =
                part.split_once('=').ok_or_else(|| invalid(format!("`{part}` is not KEY=VALUE")))?;
            let key = key.trim();
            if !seen.insert(key) {
                return Err(invalid(format!("`{key}` is given twice")));
            }
            candidate.set(&mut choice, key, text.trim()).map_err(invalid)?;
        }
        if choice != ServerChoice::default() {
            let own = candidate.server.insert(ServerSpec { concurrency, ..ServerSpec::default() });
            choice.over(flags).apply(own).map_err(|error| error.at(&place))?;
        }
        Ok(candidate)
    }

    fn set(&mut self, server: &mut ServerChoice, key: &str, text: &str) -> Result<(), String> {
        let number = || text.parse().map_err(|_| format!("`{key}` must be a whole number"));
        match key {
            "context" => self.context = Some(number()?),
            "max_tokens" => self.max_tokens = Some(number()?),
            "prompt" => self.prompt = Some(text.to_owned()),
            "think" => self.think = Some(Think::try_from(Setting::parse(text))?),
            "url" | "binary" | "models_dir" if text.is_empty() => return Err(format!("`{key}` is empty")),
            "server" => server.kind = Some(word(key, text)?),
            "url" => server.url = Some(text.to_owned()),
            "api_key" => {
                return Err("a key is read from the environment: give api_key_env=VARIABLE".to_owned());
            }
            "api_key_env" => server.api_key_env = Some(text.to_owned()),
            "binary" => server.binary = Some(text.into()),
            "models_dir" => server.models_dir = Some(text.into()),
            "parallel" => server.parallel = Some(number()?),
            "threads" => server.threads = Some(number()?),
            "gpu_layers" => server.gpu_layers = Some(number()?),
            "kv_cache" => server.kv_cache = Some(word(key, text)?),
            "flash_attention" => server.flash_attention = Some(word(key, text)?),
            "stop" if !text.starts_with('[') => {
                self.options.insert(key.to_owned(), Setting::List(vec![text.to_owned()]));
            }
            _ => _ = self.options.insert(key.to_owned(), Setting::parse(text)),
        }
        Ok(())
    }
}

fn word<T: FromStr<Err: Display>>(key: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|why| format!("`{key}` has an unknown value ({why})"))
}

/// A comma inside square brackets belongs to a list.
fn split_at_commas(spec: &str) -> impl Iterator<Item = &str> {
    let mut in_list = false;
    spec.split(move |character| {
        in_list = character == '[' || (in_list && character != ']');
        character == ',' && !in_list
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::{KvCache, ServerKind};

    fn parse(spec: &str) -> Result<Candidate> {
        Candidate::from_spec(spec, &ServerChoice::default(), 1)
    }

    #[test]
    fn a_spec_gives_a_name_settings_and_options() {
        let candidate =
            parse(r#"fast=qwen3:8b, think=low,temperature=.5,context=512,stop=["a","b"]"#).unwrap();
        assert_eq!((&*candidate.name, &*candidate.model, candidate.context), ("fast", "qwen3:8b", Some(512)));
        assert_eq!((candidate.think, candidate.server), (Some(Think::Level("low".into())), None));
        assert_eq!(
            serde_json::to_string(&candidate.options).unwrap(),
            r#"{"temperature":0.5,"stop":["a","b"]}"#
        );
    }

    #[test]
    fn a_decimal_comma_is_refused_and_not_read_as_zero() {
        assert!(parse("m,temperature=0,5").unwrap_err().message.contains("`5` is not KEY=VALUE"));
    }

    #[test]
    fn a_binarys_name_gives_its_kind_and_settings_alone_vary_the_shared_binary() {
        let flags = ServerChoice { binary: Some("/opt/llama-server".into()), ..ServerChoice::default() };
        let server = Candidate::from_spec("m,kv_cache=q8_0", &flags, 2).unwrap().server.unwrap();
        assert_eq!((server.kind, server.concurrency), (ServerKind::LlamaCpp, 2));
        assert_eq!(server.managed.unwrap().kv_cache, KvCache::Q8);
        assert!(parse("m,kv_cache=q8_0").unwrap_err().message.contains("a server that we start"));
    }

    #[test]
    fn the_shared_key_does_not_follow_a_candidate_to_its_own_url() {
        let flags = ServerChoice { api_key_env: Some("KEY".into()), ..ServerChoice::default() };
        assert_eq!(Candidate::from_spec("m,url=box", &flags, 1).unwrap().server.unwrap().api_key_env, None);
    }

    #[test]
    fn no_error_echoes_a_secret() {
        for spec in ["m,api_key=sk-hunter2", "m,api_key_env=sk-hunter2", "m,url=me:hunter2@box,context=x"] {
            assert!(!parse(spec).unwrap_err().to_string().contains("hunter2"), "{spec}");
        }
    }
}
