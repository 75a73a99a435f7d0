//! The part of JSONPath that names a field: `$.a.b`, `$['a b']`, `$.items[*]`, `$.prices.*` and `$..id`.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Property(String),
    /// `.*`
    AnyProperty,
    /// `[*]`
    Elements,
    /// `..name`: that property at any depth.
    Descendant(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct FieldPath(pub Vec<Step>);

/// How a property is written at the end of a path.
pub fn property_step(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')) {
        format!(".{name}")
    } else {
        format!("['{}']", name.replace('\\', "\\\\").replace('\'', "\\'"))
    }
}

/// Splits a quoted name and its closing bracket from the rest of the path.
fn bracketed(text: &str) -> Option<(String, &str)> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| matches!(c, '\'' | '"'))?;
    let mut name = String::new();
    loop {
        match chars.next()? {
            '\\' => name.push(chars.next()?),
            c if c == quote => return Some((name, chars.as_str().strip_prefix(']')?)),
            c => name.push(c),
        }
    }
}

fn dotted(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then(|| (name.to_owned(), rest))
}

fn step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix("[*]") {
        Some((Step::Elements, rest))
    } else if let Some(rest) = text.strip_prefix(".*") {
        Some((Step::AnyProperty, rest))
    } else if let Some(rest) = text.strip_prefix("..") {
        dotted(rest).map(|(name, rest)| (Step::Descendant(name), rest))
    } else {
        let named = text.strip_prefix('.').and_then(dotted).or_else(|| bracketed(text.strip_prefix('[')?));
        named.map(|(name, rest)| (Step::Property(name), rest))
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong =
            || format!("`{text}` is not a path: write `$.name`, `$.items[*].sku` or `$['two words']`");
        let mut rest = text.trim().strip_prefix('$').ok_or_else(wrong)?;
        let mut steps = Vec::new();
        while !rest.is_empty() && steps.len() < crate::json::MAX_DEPTH {
            let (next, after) = step(rest).ok_or_else(wrong)?;
            steps.push(next);
            rest = after;
        }
        if rest.is_empty() { Ok(Self(steps)) } else { Err(wrong()) }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("$")?;
        self.0.iter().try_for_each(|step| match step {
            Step::Property(name) => f.write_str(&property_step(name)),
            Step::AnyProperty => f.write_str(".*"),
            Step::Elements => f.write_str("[*]"),
            Step::Descendant(name) => write!(f, "..{name}"),
        })
    }
}

impl TryFrom<String> for FieldPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<FieldPath> for String {
    fn from(path: FieldPath) -> Self {
        path.to_string()
    }
}
