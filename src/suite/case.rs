//! One case: an input, and the answers that are right for it.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::Split;

/// In an answer key, `{"$any": [a, b]}` accepts either value.
pub const ANY: &str = "$any";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<String>,
    pub split: Split,
    pub input: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
    /// An index in the suite's schemas.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) schema: usize,
    /// The main answer.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub(super) expected: Option<Value>,
    /// The key as written, when it has alternatives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) acceptable: Option<Box<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Where the case starts in its file. It is not stored.
    #[serde(skip)]
    pub line: usize,
}

fn is_zero(index: &usize) -> bool {
    *index == 0
}

/// `null` is an answer key like any other.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Case {
    pub fn has_key(&self) -> bool {
        self.expected.is_some()
    }

    /// The main acceptable answer: the first of every set of alternatives.
    pub fn key(&self) -> Option<&Value> {
        self.expected.as_ref()
    }

    /// The answer key with its alternatives.
    pub fn acceptable(&self) -> Option<&Value> {
        self.acceptable.as_deref().or(self.key())
    }

    pub fn has_alternatives(&self) -> bool {
        self.acceptable.is_some()
    }

    pub(super) fn set_key(&mut self, key: Value) {
        if has_alternatives(&key) {
            self.expected = Some(main_answer(&key));
            self.acceptable = Some(Box::new(key));
        } else {
            (self.expected, self.acceptable) = (Some(key), None);
        }
    }
}

/// The values that this part of a key accepts, if it lists some.
pub fn alternatives(key: &Value) -> Option<&[Value]> {
    let (name, options) = key.as_object().filter(|members| members.len() == 1)?.iter().next()?;
    options.as_array().filter(|options| name == ANY && !options.is_empty()).map(Vec::as_slice)
}

fn has_alternatives(key: &Value) -> bool {
    match key {
        Value::Object(members) => alternatives(key).is_some() || members.values().any(has_alternatives),
        Value::Array(items) => items.iter().any(has_alternatives),
        _ => false,
    }
}

/// The key with the first of every set of alternatives.
pub fn main_answer(key: &Value) -> Value {
    match (alternatives(key), key) {
        (Some(options), _) => main_answer(&options[0]),
        (_, Value::Object(members)) => {
            members.iter().map(|(name, v)| (name.clone(), main_answer(v))).collect()
        }
        (_, Value::Array(items)) => items.iter().map(main_answer).collect(),
        _ => key.clone(),
    }
}
