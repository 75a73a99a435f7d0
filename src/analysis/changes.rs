//! What a candidate's results rest on, as a flat list of facts, and how two such lists differ.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::digest::sha256_of_json;
use crate::record::Plan;
use crate::spelled_enum;

/// Keys that say how something was found or reached, and not what it is.
const INCIDENTAL: [&str; 8] =
    ["name", "url", "api_key_env", "binary", "models_dir", "weights_hashed", "license", "server"];
const ANSWERS: &str = "answers";
const SHOWN_OF_A_HASH: usize = 12;

spelled_enum! {
    Part {
        Manifest = "manifest",
        Prompt = "prompt",
        Suite = "suite",
        Protocol = "protocol",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    pub part: Part,
    pub field: String,
    /// The candidate, where the field is its own.
    pub candidate: Option<String>,
    pub old: Option<String>,
    pub new: Option<String>,
    /// All of it in words: "server version: was 0.12.11, now 0.24.0".
    pub text: String,
}

impl Change {
    pub(super) fn new(
        part: Part,
        field: &str,
        candidate: Option<&str>,
        old: Option<&str>,
        new: Option<&str>,
    ) -> Self {
        let shown = |value: Option<&str>| match value {
            Some(hash) if hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                hash[..SHOWN_OF_A_HASH].to_owned()
            }
            _ => value.unwrap_or("none").to_owned(),
        };
        let whose = candidate.map_or_else(String::new, |name| format!(" of {name}"));
        let text = format!("{field}{whose}: was {}, now {}", shown(old), shown(new));
        let [candidate, old, new] = [candidate, old, new].map(|text| text.map(str::to_owned));
        Self { part, field: field.to_owned(), candidate, old, new, text }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Fact {
    part: Part,
    /// It belongs to the candidate, and not to the whole run.
    own: bool,
    value: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Facts(IndexMap<String, Fact>);

impl Facts {
    /// Manifests and protocols are read key by key, so that no key added to them can go unreported.
    pub fn of(plan: &Plan, candidate: &str) -> Self {
        let (mut facts, suite) = (Self::default(), &plan.suite);
        if let Some((spec, server)) = plan.candidate(candidate).zip(plan.server_of(candidate)) {
            facts.add_all(Part::Manifest, false, "server", &server);
            facts.add_all(Part::Manifest, true, "", &spec);
            let prompt = suite.prompt_fingerprint(spec.prompt.as_deref());
            facts.add_all(Part::Prompt, spec.prompt.is_some(), "prompt text", &prompt);
            facts.add_all(Part::Protocol, false, "", &plan.protocol);
        }
        let source = if plan.manifest.is_some() { "measured here" } else { "made elsewhere" };
        facts.add_all(Part::Manifest, false, ANSWERS, &source);
        facts.add_all(Part::Suite, false, "suite", &suite.name);
        facts.add_all(Part::Suite, false, "comparators and rules", &suite.judge_fingerprint());
        facts.add_all(Part::Suite, false, "", &suite.regression);
        if !suite.accept.is_empty() {
            facts.add_all(Part::Suite, false, "criteria", &sha256_of_json(&suite.accept));
        }
        facts.add_all(Part::Protocol, false, "jsonassay version", &plan.tool_version);
        facts
    }

    pub fn add_all(&mut self, part: Part, own: bool, name: &str, value: &impl Serialize) {
        self.add(part, own, name, &serde_json::to_value(value).expect("our own types serialise to JSON"));
    }

    fn add(&mut self, part: Part, own: bool, name: &str, value: &Value) {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let value = match value {
            Value::Null => return,
            Value::Array(items) if items.is_empty() => return,
            Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
            Value::Object(members) => {
                // The keys inside these two are the user's own.
                let verbatim = name == "options" || name.ends_with("declared");
                for (key, value) in
                    members.iter().filter(|(key, _)| verbatim || !INCIDENTAL.contains(&key.as_str()))
                {
                    let word = match key.as_str() {
                        _ if verbatim => key.clone(),
                        "observed" | "selection" => String::new(),
                        key => key.trim_end_matches("_sha256").replace('_', " "),
                    };
                    self.add(part, own, format!("{name} {word}").trim(), value);
                }
                return;
            }
            scalar => plain(scalar),
        };
        self.0.insert(name.to_owned(), Fact { part, own, value });
    }

    pub fn remove(&mut self, field: &str) {
        self.0.shift_remove(field);
    }

    /// What differs in `new`, which are the facts of `candidate`.
    pub fn changes_to(&self, new: &Self, candidate: &str) -> Vec<Change> {
        let sources = [self, new].map(|facts| facts.0.get(ANSWERS).map(|fact| &fact.value));
        let fields: IndexSet<&String> = new.0.keys().chain(self.0.keys()).collect();
        let changed = |field: &String| {
            let (old, new) = (self.0.get(field), new.0.get(field));
            let Fact { part, own, .. } = *new.or(old)?;
            // Of answers made elsewhere the stack is not known, which is one change and not thirty.
            let unknown = sources[0] != sources[1] && old.and(new).is_none();
            let [old, new] = [old, new].map(|fact| fact.map(|fact| fact.value.as_str()));
            (old != new && !(unknown && part != Part::Suite))
                .then(|| Change::new(part, field, own.then_some(candidate), old, new))
        };
        fields.into_iter().filter_map(changed).collect()
    }
}
