//! A suite's JSON Schemas: self-contained, compiled without the network, and outlined.

mod branching;
mod bundle;
mod sample;
mod shape;
mod walk;

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{PatternOptions, Validator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) use bundle::resolve;
pub use shape::{Kind, Outline, Shape};
pub use walk::{each_subschema, each_subschema_mut, local_target};

use crate::digest::sha256;
use crate::error::{Error, Result};
use crate::json::{canonical, excerpt};

/// The most backtracking steps for one regular expression on one string.
pub const MAX_REGEX_STEPS: usize = 1_000_000;

/// Keywords that describe a value and constrain nothing.
const ANNOTATIONS: [&str; 7] =
    ["title", "description", "examples", "$comment", "deprecated", "readOnly", "writeOnly"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Schema {
    /// What replies are validated against.
    pub judged: Value,
    /// A looser schema for the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<Value>,
    #[serde(skip)]
    contract: OnceLock<String>,
    #[serde(skip)]
    outline: OnceLock<Outline>,
    #[serde(skip)]
    has_references: OnceLock<bool>,
}

impl Schema {
    pub fn new(judged: Value, server: Option<Value>) -> Self {
        Self {
            judged,
            server,
            contract: OnceLock::new(),
            outline: OnceLock::new(),
            has_references: OnceLock::new(),
        }
    }

    pub fn shape(&self) -> Shape<'_> {
        self.outline.get_or_init(|| Outline::of(&self.judged)).root()
    }

    /// Whether the errors of a value can be listed in reasonable time. Without `$ref`, they always can.
    pub fn can_list_errors(&self, value: &Value) -> bool {
        let has_references = self.has_references.get_or_init(|| self.judged.to_string().contains("\"$ref\""));
        !has_references || branching::can_list_errors(&self.judged, value)
    }

    /// A hash of the schema without its annotations and the order of its keys.
    pub(super) fn contract(&self) -> &str {
        self.contract.get_or_init(|| {
            let mut bare = self.judged.clone();
            walk::each_subschema_mut(&mut bare, &mut |keywords| {
                keywords.retain(|keyword, _| !ANNOTATIONS.contains(&keyword.as_str()));
                if let Some(Value::Array(names)) = keywords.get_mut("required") {
                    names.sort_by_key(Value::to_string);
                }
            });
            sha256(canonical(&bare))
        })
    }
}

/// Compiles a schema for the draft that its `$schema` names, or else 2020-12. Nothing is fetched.
pub fn compile(schema: &Value, assert_formats: bool) -> Result<Validator> {
    let options = jsonschema::options()
        .offline()
        .should_validate_formats(assert_formats)
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(MAX_REGEX_STEPS));
    options.build(schema).map_err(|cause| {
        let message = excerpt(&cause.to_string(), 300);
        match cause.kind() {
            ValidationErrorKind::Referencing(_) => {
                Error::input(format!("the schema refers to something that is not there: {message}")).help(
                    "nothing is fetched: point `$ref` at `#/$defs/NAME` or a local file, \
                     and `$schema` at a draft from 4 to 2020-12",
                )
            }
            _ => Error::input(format!("the schema is not valid at #{}: {message}", cause.instance_path()))
                .help("correct that keyword or, if it is written for an older draft, name the draft in `$schema`"),
        }
    })
}
