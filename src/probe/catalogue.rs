//! Probes are data: one JSON object on each line, built in or in a file of the user's.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result, suggest};
use crate::files::{explain_serde, read_text};
use crate::suite::compile;

/// The one property of every answer. No prompt shows it, so a reply without it was written without the schema.
pub(super) const SENTINEL: &str = "qz";
const LIMITS: [&str; 7] =
    ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties"];
pub(super) const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// What a request may crash. It decides where the request is sent, and never its status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Risk {
    #[default]
    None,
    /// The model's process, with other people's requests in it. A private copy is preferred.
    Model,
    /// The whole server. A private copy is required.
    Server,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub keyword: String,
    pub variant: String,
    /// The schema of the sentinel property.
    pub(super) schema: Value,
    /// A looser schema, which shows what the model writes without the keyword.
    pub(super) control: Option<Value>,
    /// Values that the model is tempted with, and that the server must keep it from writing.
    #[serde(default)]
    pub(super) forbids: Vec<Value>,
    /// Values that the server must let it write.
    #[serde(default)]
    pub(super) allows: Vec<Value>,
    /// Makes `schema` the whole schema. Without its white space, every valid answer starts with this.
    pub(super) opening: Option<String>,
    #[serde(default)]
    pub(super) risk: Risk,
    /// Whether it may be asked in place of a similar constraint of the user's.
    #[serde(default)]
    pub(super) stand_in: bool,
    /// The part of `schema` that replies are judged by, where the rest is only its surroundings.
    #[serde(skip)]
    pub(super) check: Option<Value>,
}

impl Probe {
    pub(super) fn new(keyword: &str, schema: Value, control: Value, forbids: Vec<Value>) -> Self {
        Self { keyword: keyword.to_owned(), schema, control: Some(control), forbids, ..Self::default() }
    }

    pub(super) fn sent(&self) -> Value {
        if self.opening.is_some() { self.schema.clone() } else { with_sentinel(&self.schema) }
    }

    /// Plain types are the default, because many probes can then share one control.
    pub(super) fn control(&self) -> Value {
        let kind = &self.schema["type"];
        match (&self.control, kind.as_str()) {
            (Some(control), _) => control.clone(),
            (None, None) => any_value(),
            _ if self.keyword == "type" || self.opening.is_some() => any_value(),
            (None, Some("array" | "object")) => {
                let mut looser = self.schema.clone();
                looser.as_object_mut().map(|keywords| keywords.shift_remove(&self.keyword));
                looser
            }
            (None, Some(_)) => json!({"type": kind}),
        }
    }

    /// What replies are judged by. Limits beside the keyword only shape the answer, so breaking one is no verdict.
    pub(super) fn check(&self) -> Value {
        let whole = self.check.as_ref().unwrap_or(&self.schema);
        let mut narrowed = whole.clone();
        // Where the keyword is only a label, nothing can be told from its neighbours.
        if let Value::Object(keywords) = &mut narrowed
            && keywords.contains_key(&self.keyword)
            && self.opening.is_none()
        {
            keywords.retain(|name, _| *name == self.keyword || !LIMITS.contains(&name.as_str()));
        }
        // A limit that alone forbids the values is itself under test, as the sibling of a `$ref` is.
        if narrowed != *whole && self.forbids_nothing_under(&narrowed) { whole.clone() } else { narrowed }
    }

    fn forbids_nothing_under(&self, schema: &Value) -> bool {
        !self.forbids.is_empty()
            && compile(&with_sentinel(schema), true).is_ok_and(|schema| {
                self.forbids.iter().all(|value| schema.is_valid(&json!({SENTINEL: value})))
            })
    }

    /// The same probe, with its keyword in other surroundings. The control stays as it is.
    pub(super) fn within(&self, schema: Value) -> Self {
        Self { schema, check: Some(self.check()), control: Some(self.control()), ..self.clone() }
    }

    /// Refuses a probe that could prove nothing.
    fn check_soundness(&self) -> Result<()> {
        let (schema, control) =
            (compile(&self.sent(), true)?, compile(&with_sentinel(&self.control()), true)?);
        let unsound = |what: &str, value: &Value| {
            Error::input(format!("{what}: {value}"))
                .help("a value in `forbids` fits the control only, and one in `allows` fits both schemas")
        };
        if self.forbids.is_empty() && self.allows.is_empty() {
            return Err(Error::input("the probe has no value to ask for").help("add `forbids` or `allows`"));
        }
        for (values, valid) in [(&self.forbids, false), (&self.allows, true)] {
            for value in values {
                let answer = json!({SENTINEL: value});
                if schema.is_valid(&answer) != valid {
                    return Err(unsound(
                        if valid { "the schema forbids" } else { "the schema allows" },
                        value,
                    ));
                } else if !control.is_valid(&answer) {
                    return Err(unsound("the control forbids", value));
                }
            }
        }
        Ok(())
    }
}

/// Spelt out, because some servers take `{}` for an object.
pub(super) fn any_value() -> Value {
    json!({"type": ["string", "number", "boolean", "null", "array", "object"]})
}

/// Puts a schema under the sentinel property, and its definitions at the new root.
pub(super) fn with_sentinel(schema: &Value) -> Value {
    let mut inner = schema.clone();
    let hoisted: Map<String, Value> = DEFINITIONS
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), inner.as_object_mut()?.shift_remove(name)?)))
        .collect();
    let mut root = json!({
        "type": "object",
        "properties": {SENTINEL: inner},
        "required": [SENTINEL],
        "additionalProperties": false,
    });
    hoisted.into_iter().for_each(|(name, definitions)| root[name] = definitions);
    root
}

pub struct Catalogue {
    pub probes: Vec<Probe>,
}

impl Catalogue {
    pub fn built_in() -> Self {
        let lines = include_str!("catalogue.jsonl").lines().filter(|line| !line.is_empty());
        Self {
            probes: lines.map(|line| serde_json::from_str(line).expect("a test reads each line")).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)?, &path.display().to_string())
    }

    fn parse(text: &str, file: &str) -> Result<Self> {
        let (mut probes, mut names) = (Vec::new(), HashSet::new());
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let mut read = || {
                let probe: Probe =
                    serde_json::from_str(line).map_err(|cause| explain_serde(&cause.to_string()))?;
                probe.check_soundness()?;
                if !names.insert((probe.keyword.clone(), probe.variant.clone())) {
                    return Err(Error::input("an earlier probe has this keyword and variant")
                        .help("give it a `variant` of its own"));
                }
                Ok(probe)
            };
            probes.push(read().map_err(|error| error.at(format!("{file}:{number}")))?);
        }
        if probes.is_empty() {
            return Err(Error::input("there is no probe")
                .at(file)
                .help("write one JSON object on each line"));
        }
        Ok(Self { probes })
    }

    /// Keeps the probes of these keywords, or all of them when there are none.
    pub fn select(mut self, keywords: &[String]) -> Result<Self> {
        let mut known: Vec<&str> = self.probes.iter().map(|probe| probe.keyword.as_str()).collect();
        known.dedup();
        if let Some(unknown) = keywords.iter().find(|keyword| !known.contains(&keyword.as_str())) {
            return Err(
                Error::input(format!("there is no probe for `{unknown}`")).help(suggest(unknown, known))
            );
        }
        self.probes.retain(|probe| keywords.is_empty() || keywords.contains(&probe.keyword));
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_copies_a_forbidden_value_is_a_violation() {
        for probe in Catalogue::built_in().probes.iter().filter(|probe| probe.opening.is_none()) {
            let check = compile(&with_sentinel(&probe.check()), true).unwrap();
            let passed = probe.forbids.iter().find(|value| check.is_valid(&json!({SENTINEL: value})));
            assert_eq!(passed, None, "{} {}", probe.keyword, probe.variant);
        }
    }

    /// A model that wrote such a value of its own accord would make an ignored keyword look enforced.
    #[test]
    fn no_control_shuts_out_an_everyday_answer_that_its_probe_allows() {
        for probe in Catalogue::built_in().probes.iter().filter(|probe| !probe.forbids.is_empty()) {
            let schema = compile(&probe.sent(), true).unwrap();
            let control = compile(&with_sentinel(&probe.control()), true).unwrap();
            for value in [json!(1), json!("a"), json!(null), json!(true)] {
                let answer = json!({SENTINEL: value});
                assert!(!schema.is_valid(&answer) || control.is_valid(&answer), "{probe:?}: {value}");
            }
        }
    }

    #[test]
    fn every_built_in_probe_is_sound_and_hides_the_sentinel() {
        let probes = Catalogue::parse(include_str!("catalogue.jsonl"), "catalogue.jsonl").unwrap().probes;
        assert_eq!(probes, Catalogue::built_in().probes);
        let mut shown = probes.iter().flat_map(|probe| probe.forbids.iter().chain(&probe.allows));
        assert_eq!(shown.find(|value| value.to_string().contains(SENTINEL)), None);
    }

    #[test]
    fn every_assertion_and_applicator_of_2020_12_has_a_probe_that_can_show_enforcement() {
        let keywords = "type const enum multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength \
            minLength pattern maxItems minItems uniqueItems maxContains minContains maxProperties minProperties \
            required dependentRequired prefixItems items contains additionalProperties properties \
            patternProperties dependentSchemas propertyNames if then else allOf anyOf oneOf not \
            unevaluatedItems unevaluatedProperties $ref $dynamicRef format";
        let probes = Catalogue::built_in().probes;
        for keyword in keywords.split_whitespace() {
            assert!(
                probes.iter().any(|probe| probe.keyword == keyword && !probe.forbids.is_empty()),
                "{keyword}"
            );
        }
    }

    #[test]
    fn a_probe_whose_temptation_is_valid_is_refused_with_its_line() {
        let line =
            r#"{"keyword":"minimum","variant":"v","schema":{"type":"integer","minimum":1},"forbids":[2]}"#;
        let error = Catalogue::parse(&format!("\n{line}"), "mine.jsonl").err().unwrap();
        assert_eq!(error.message, "mine.jsonl:2: the schema allows: 2");
    }
}
