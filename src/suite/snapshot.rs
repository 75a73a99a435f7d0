//! A loaded suite. It needs no other file, and its serialised form is stored in every run.

use indexmap::IndexMap;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{
    Case, Criterion, Example, Judging, Prompt, Prompter, ProtocolDefaults, RegressionSettings, Schema, Shape,
};
use crate::digest::{sha256, sha256_of_json};
use crate::error::{Error, Result, suggest};
use crate::json::canonical;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Suite {
    pub name: String,
    pub instructions: String,
    /// The first is the default.
    pub prompts: IndexMap<String, Prompt>,
    pub examples: Vec<Example>,
    /// Each distinct schema once. The suite's own comes first, if it has one.
    pub schemas: Vec<Schema>,
    pub judging: Judging,
    pub protocol: ProtocolDefaults,
    pub regression: RegressionSettings,
    pub accept: Vec<Criterion>,
    pub cases: Vec<Case>,
    #[serde(skip)]
    pub origin: Origin,
}

/// Where a suite was read from, for messages. It is not stored.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    pub file: String,
    pub cases_file: String,
    /// `None` when every case has a schema of its own.
    pub schema_file: Option<String>,
    pub field_lines: Vec<usize>,
    pub rule_lines: Vec<usize>,
    pub example_lines: Vec<usize>,
    /// Advice about how the file of cases was read.
    pub remarks: Vec<Error>,
}

impl Serialize for Suite {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Suite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let suite = Self::deserialize(deserializer)?;
        match suite.cases.iter().find(|case| case.schema >= suite.schemas.len()) {
            Some(case) => Err(D::Error::custom(format!("the case `{}` has no schema", case.id))),
            None => Ok(suite),
        }
    }
}

impl Suite {
    /// The schema that replies to this case are validated against.
    pub fn schema(&self, case: &Case) -> &Value {
        &self.schemas[case.schema].judged
    }

    /// The schema that `constrained` hands to the server.
    pub fn server_schema(&self, case: &Case) -> &Value {
        self.schemas[case.schema].server.as_ref().unwrap_or(self.schema(case))
    }

    pub fn shape(&self, case: &Case) -> Shape<'_> {
        self.schemas[case.schema].shape()
    }

    fn prompt(&self, name: Option<&str>) -> Option<(&String, &Prompt)> {
        name.map_or(self.prompts.first(), |name| self.prompts.get_key_value(name))
    }

    /// The named prompt, or the default one.
    pub fn prompter(&self, name: Option<&str>) -> Result<Prompter> {
        let (name, prompt) = self.prompt(name).ok_or_else(|| {
            let name = name.unwrap_or_default();
            Error::input(format!("the suite `{}` has no prompt `{name}`", self.name))
                .help(suggest(name, self.prompts.keys().map(String::as_str)))
        })?;
        Prompter::new(name, prompt)
    }

    /// Covers everything in the suite.
    pub fn fingerprint(&self) -> String {
        sha256_of_json(self)
    }

    /// Covers a prompt's templates, and the instructions and examples where it uses them.
    pub fn prompt_fingerprint(&self, name: Option<&str>) -> String {
        sha256_of_json(&self.prompt(name).map(|(_, prompt)| {
            let mut templates = [&prompt.system, &prompt.retry].into_iter().flatten().chain([&prompt.user]);
            let instructions =
                templates.any(|text| text.contains("instructions")).then_some(&self.instructions);
            (prompt, instructions, prompt.examples.then_some(&self.examples))
        }))
    }

    /// Covers the input, its variables and what the schema demands. Two runs pair a case when it is equal.
    pub fn contract_fingerprint(&self, case: &Case) -> String {
        let vars = canonical(&Value::Object(case.vars.clone()));
        sha256_of_json(&(&case.input, vars, self.schemas[case.schema].contract()))
    }

    pub fn key_fingerprint(&self, case: &Case) -> String {
        sha256(case.acceptable().map(canonical).unwrap_or_default())
    }

    /// Covers what decides a verdict, apart from the schemas and the answer keys.
    pub fn judge_fingerprint(&self) -> String {
        sha256_of_json(&self.judging)
    }
}
