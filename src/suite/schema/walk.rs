//! Visits the schemas inside a schema, and never the data in `const`, `enum` or `default`.

use serde_json::{Map, Value};

/// Keywords whose value is a schema or a list of schemas.
const APPLICATORS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords whose value maps names to schemas.
const NAMED: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

/// Calls `visit` with the JSON pointer and the keywords of the schema and of every schema in it.
pub fn each_subschema<'s>(schema: &'s Value, visit: &mut impl FnMut(&str, &'s Map<String, Value>)) {
    descend(schema, &mut String::new(), visit);
}

fn descend<'s>(
    schema: &'s Value,
    pointer: &mut String,
    visit: &mut impl FnMut(&str, &'s Map<String, Value>),
) {
    let Value::Object(keywords) = schema else { return };
    visit(pointer, keywords);
    let length = pointer.len();
    for (keyword, value) in keywords {
        let mut enter = |name: Option<&str>, inner: &'s Value| {
            pointer.extend(["/", keyword]);
            if let Some(name) = name {
                pointer.extend(["/", &name.replace('~', "~0").replace('/', "~1")]);
            }
            descend(inner, pointer, visit);
            pointer.truncate(length);
        };
        match value {
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                named.iter().for_each(|(name, inner)| enter(Some(name), inner));
            }
            _ if !APPLICATORS.contains(&keyword.as_str()) => {}
            Value::Array(list) => {
                list.iter().enumerate().for_each(|(i, inner)| enter(Some(&i.to_string()), inner))
            }
            inner => enter(None, inner),
        }
    }
}

pub fn each_subschema_mut(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Value::Object(keywords) = schema else { return };
    visit(keywords);
    for (keyword, value) in keywords {
        match value {
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                named.values_mut().for_each(|inner| each_subschema_mut(inner, visit));
            }
            _ if !APPLICATORS.contains(&keyword.as_str()) => {}
            Value::Array(list) => list.iter_mut().for_each(|inner| each_subschema_mut(inner, visit)),
            inner => each_subschema_mut(inner, visit),
        }
    }
}

/// What a `$ref` of the form `#/…` or `#anchor` points at.
pub fn local_target<'s>(root: &'s Value, reference: &str) -> Option<&'s Value> {
    let fragment = percent_decoded(reference.strip_prefix('#')?);
    root.pointer(&fragment).or_else(|| {
        let mut found = None;
        each_subschema(root, &mut |pointer, keywords| {
            if keywords.get("$anchor").is_some_and(|anchor| *anchor == *fragment) {
                found = root.pointer(pointer);
            }
        });
        found
    })
}

pub(super) fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}
