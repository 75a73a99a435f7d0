//! `suite.toml` as it is written. Its doc comments become the help that editors show.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use crate::error::{Error, Result};
use crate::suite::{
    Absence, Criterion, Example, FieldPath, FieldSpec, ProtocolDefaults, RegressionSettings, Rule,
};

/// A jsonassay suite: what is asked, and what is right.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "suite.toml")]
pub struct SuiteFile {
    /// The suite's name in reports. The default is its folder's.
    #[serde(default)]
    pub name: String,
    /// The task, for the built-in prompt, which adds the schema.
    pub instructions: Option<String>,
    /// The JSON Schema file that replies must fit. Optional if each case has its own.
    pub schema: Option<String>,
    /// A looser schema file to hand to the server in constrained mode.
    pub server_schema: Option<String>,
    /// The file of cases: .jsonl, .json, .yaml, .csv or .tsv.
    pub cases: String,
    /// The boolean by which an answer asks for a person's review.
    pub review_flag: Option<FieldPath>,
    /// Whether `format` is asserted. The default is true.
    pub assert_formats: Option<bool>,
    /// The ways to give no value that count as the same. By default all three differ.
    #[serde(default)]
    pub absent: Vec<Absence>,
    /// Judges only the fields that an answer key gives.
    #[serde(default)]
    pub partial_keys: bool,
    /// An omitted field equals its `default` in the schema, as in Pydantic.
    #[serde(default)]
    pub use_defaults: bool,
    /// Phrases that mark a reply with no JSON as a refusal. They replace the built-in ones.
    pub refusals: Option<Vec<String>>,
    /// Your own prompts, which are sent as written. The first is the default.
    #[serde(default)]
    #[schemars(with = "std::collections::BTreeMap<String, PromptFile>")]
    pub prompts: IndexMap<String, Spanned<PromptFile>>,
    /// Few-shot turns.
    #[serde(default)]
    #[schemars(with = "Vec<ExampleFile>")]
    pub examples: Vec<Spanned<ExampleFile>>,
    #[serde(default)]
    #[schemars(with = "Vec<FieldSpec>")]
    pub fields: Vec<Spanned<FieldSpec>>,
    #[serde(default)]
    #[schemars(with = "Vec<Rule>")]
    pub rules: Vec<Spanned<Rule>>,
    #[schemars(with = "Option<ProtocolDefaults>")]
    pub protocol: Option<Spanned<ProtocolDefaults>>,
    #[schemars(with = "Option<RegressionSettings>")]
    pub regression: Option<Spanned<RegressionSettings>>,
    #[serde(default)]
    #[schemars(with = "Vec<Criterion>")]
    pub accept: Vec<Spanned<Criterion>>,
}

/// Jinja templates, each a file's name or the text itself. They see `input`, `schema` and the case's `vars`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptFile {
    pub system: Option<String>,
    /// The default is the input alone.
    pub user: Option<String>,
    /// "resend", or a template that also sees `reply` and `error`.
    pub retry: Option<String>,
    /// Sends the suite's examples before each case.
    #[serde(default)]
    pub examples: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleFile {
    pub input: String,
    /// The answer, as a table or, since TOML has no null, as JSON in a string.
    #[schemars(with = "Value")]
    pub output: toml::Value,
    #[serde(default)]
    #[schemars(with = "Map<String, Value>")]
    pub vars: toml::Table,
}

impl ExampleFile {
    pub fn resolve(&self) -> Result<Example> {
        let output = match &self.output {
            toml::Value::String(text) if text.trim_start().starts_with(['{', '[', '"']) => {
                crate::json::parse(text).map_err(|cause| {
                    Error::input(format!("`output` is not JSON: {cause}")).help("correct the example")
                })?
            }
            other => to_json(other),
        };
        Ok(Example { input: self.input.clone(), output, vars: to_members(&self.vars) })
    }
}

fn to_members(table: &toml::Table) -> Map<String, Value> {
    table.iter().map(|(name, value)| (name.clone(), to_json(value))).collect()
}

fn to_json(value: &toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(whole) => (*whole).into(),
        toml::Value::Float(float) => (*float).into(),
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items.iter().map(to_json).collect(),
        toml::Value::Table(table) => to_members(table).into(),
    }
}
