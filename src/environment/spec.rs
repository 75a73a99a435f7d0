//! A candidate on the command line: `fast=qwen3:8b,think=false,temperature=0`.

use std::collections::HashSet;
use std::str::FromStr;

use super::Candidate;
use crate::error::{Error, Result};
use crate::server::{Setting, Think};

impl FromStr for Candidate {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        let invalid = |why: String| {
            Error::input(format!("--model {spec}: {why}"))
                .help("write MODEL or NAME=MODEL, then settings: fast=qwen3:8b,think=false,temperature=0")
        };
        let mut parts = split_at_commas(spec).map(str::trim);
        let head = parts.next().unwrap_or_default();
        let (name, model) = head.split_once('=').unwrap_or(("", head));
        let mut candidate =
            Self { name: name.trim().to_owned(), model: model.trim().to_owned(), ..Self::default() };
        if candidate.model.is_empty() {
            return Err(invalid("the model is missing".to_owned()));
        }
        let mut seen = HashSet::new();
        for part in parts.filter(|part| !part.is_empty()) {
            let (key, text) =
                part.split_once('=').ok_or_else(|| invalid(format!("`{part}` is not KEY=VALUE")))?;
            let (key, text) = (key.trim(), text.trim());
            if !seen.insert(key) {
                return Err(invalid(format!("`{key}` is given twice")));
            }
            let tokens =
                || text.parse().map_err(|_| invalid(format!("`{key}` must be a whole number of tokens")));
            match key {
                "context" => candidate.context = Some(tokens()?),
                "max_tokens" => candidate.max_tokens = Some(tokens()?),
                "prompt" => candidate.prompt = Some(text.to_owned()),
                "think" => {
                    candidate.think =
                        Some(Think::try_from(Setting::parse(text)).map_err(|why| invalid(why.into()))?)
                }
                "stop" if !text.starts_with('[') => {
                    _ = candidate.options.insert(key.to_owned(), Setting::List(vec![text.to_owned()]))
                }
                _ => _ = candidate.options.insert(key.to_owned(), Setting::parse(text)),
            }
        }
        Ok(candidate)
    }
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

    #[test]
    fn a_spec_gives_a_name_settings_and_options() {
        let candidate: Candidate =
            r#"fast=qwen3:8b, think=low,temperature=.5,context=512,stop=["a","b"]"#.parse().unwrap();
        assert_eq!((&*candidate.name, &*candidate.model, candidate.context), ("fast", "qwen3:8b", Some(512)));
        assert_eq!(candidate.think, Some(Think::Level("low".into())));
        assert_eq!(
            serde_json::to_string(&candidate.options).unwrap(),
            r#"{"temperature":0.5,"stop":["a","b"]}"#
        );
    }

    #[test]
    fn a_decimal_comma_is_refused_and_not_read_as_zero() {
        assert!(
            "m,temperature=0,5".parse::<Candidate>().unwrap_err().message.contains("`5` is not KEY=VALUE")
        );
    }
}
