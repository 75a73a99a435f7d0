//! What a suite says about right and wrong: its `[[fields]]`, its `[[rules]]` and its policy for absence.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Exact, Expression, FieldPath};
use crate::spelled_enum;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judging {
    pub assert_formats: bool,
    pub absent: Vec<Absence>,
    pub partial_keys: bool,
    pub use_defaults: bool,
    pub review_flag: Option<FieldPath>,
    pub fields: Vec<FieldSpec>,
    pub rules: Vec<Rule>,
    /// Phrases that mark a reply with no JSON as a refusal.
    pub refusals: Vec<String>,
}

spelled_enum! {
    /// A way to give no value.
    Absence {
        Null = "null",
        Omitted = "omitted",
        /// "", [] or {}.
        Empty = "empty",
    }
}

spelled_enum! {
    /// When a value equals the answer key's.
    Comparator {
        /// Character for character, and numbers by value.
        Exact = "exact",
        /// After Unicode normalisation and whatever `fold` lists.
        Text = "text",
        /// By value, also when written as a string.
        Number = "number",
        /// By value, after converting units.
        Quantity = "quantity",
        Date = "date",
        /// As the same instant, in whatever offset.
        Datetime = "datetime",
        /// Not judged.
        Ignore = "ignore",
    }
}

spelled_enum! {
    /// A difference that `text` overlooks.
    Fold {
        Case = "case",
        Accents = "accents",
        /// Spaces at the ends, and how many there are between words.
        Spaces = "spaces",
        /// Whatever is not a letter, a digit or a space.
        Punctuation = "punctuation",
    }
}

/// A number, a fraction such as "3/20" or a date, kept as written so that no float touches it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(extend("type" = ["string", "number"]))]
pub struct Literal(pub String);

impl Literal {
    pub fn exact(&self) -> Option<Exact> {
        Exact::fraction(&self.0)
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Integer(whole) => Ok(Self(whole.to_string())),
            toml::Value::Float(float) => Ok(Self(float.to_string())),
            toml::Value::Datetime(moment) => Ok(Self(moment.to_string())),
            other => Err(D::Error::custom(format!("expected a number, found a {}", other.type_str()))),
        }
    }
}

/// How the values at one path are compared. Fields that are not listed compare exactly.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldSpec {
    /// `$.a.b`, `$.items[*].sku`, `$.prices.*` or `$..id`.
    pub path: FieldPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compare: Option<Comparator>,
    /// Counts this field, and all inside it, in the `critical` rate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub critical: bool,
    /// For `text`: the differences to overlook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fold: Vec<Fold>,
    /// The largest difference that is still right: in the base unit for `quantity`, in days for
    /// `date` and in seconds for `datetime`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Literal>,
    /// The same as a share of the key's value. With both, the larger applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative_tolerance: Option<Literal>,
    /// For `quantity`: the property with the amount. Leave it out for text such as "10 mm".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// For `quantity`: the property with the unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// For `quantity`: the size of each unit in the base unit.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    #[schemars(with = "std::collections::BTreeMap<String, Literal>")]
    pub units: IndexMap<String, Literal>,
    /// For `date` and `datetime`: strftime formats that are read besides ISO 8601.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<String>,
    /// For an array: the order of its elements does not matter.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unordered: bool,
    /// For an array of objects: the property that pairs its elements, in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub match_by: Option<String>,
    /// Replaces the suite's `absent` for this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent: Option<Vec<Absence>>,
}

/// A limit of the domain, which a caller could test without the answer key.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    /// The values that the rule is about. The default is the whole answer.
    #[serde(default)]
    pub path: FieldPath,
    /// The least value, after normalisation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Literal>,
    /// The greatest value, after normalisation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Literal>,
    /// A condition across fields, such as `total == sum(items.map(i, i.price * i.quantity))`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expr: Option<Expression>,
}
