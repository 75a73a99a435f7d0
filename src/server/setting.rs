//! The values of a candidate's sampling options and of `think`.
//!
//! Both are read through `serde_json::Value`, because an untagged enum cannot read exact JSON numbers.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Options = IndexMap<String, Setting>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum Setting {
    Flag(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

impl Setting {
    /// Reads a value as it is typed on the command line.
    pub fn parse(text: &str) -> Self {
        let typed = serde_json::from_str::<Value>(text).ok().and_then(|value| value.try_into().ok());
        let loose_number = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::Number);
        typed.or_else(loose_number).unwrap_or_else(|| Self::Text(text.to_owned()))
    }
}

impl TryFrom<Value> for Setting {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(flag) => Some(Self::Flag(flag)),
            Value::Number(number) => number.as_i64().map(Self::Integer).or(number.as_f64().map(Self::Number)),
            Value::String(text) => Some(Self::Text(text)),
            list @ Value::Array(_) => serde_json::from_value(list).ok().map(Self::List),
            Value::Null | Value::Object(_) => None,
        }
        .ok_or("an option is a number, true or false, a string or a list of strings")
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Whether a model thinks before it answers, or how hard.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Setting")]
pub enum Think {
    Switch(bool),
    Level(String),
}

impl Think {
    pub fn is_on(&self) -> bool {
        *self != Self::Switch(false)
    }
}

impl TryFrom<Setting> for Think {
    type Error = &'static str;

    fn try_from(setting: Setting) -> Result<Self, Self::Error> {
        match setting {
            Setting::Flag(on) => Ok(Self::Switch(on)),
            Setting::Text(level) if ["low", "medium", "high", "max"].contains(&level.as_str()) => {
                Ok(Self::Level(level))
            }
            _ => Err("`think` is true, false, \"low\", \"medium\", \"high\" or \"max\""),
        }
    }
}

impl fmt::Display for Think {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(on) => on.fmt(f),
            Self::Level(level) => level.fmt(f),
        }
    }
}
