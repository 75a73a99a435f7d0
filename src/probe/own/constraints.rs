//! Lists what a schema demands, and which demands can only be reached through others.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::suite::{compile, each_subschema, local_target};

pub(super) type Keywords = Map<String, Value>;

/// Keywords that hand one value on to further schemas.
pub(super) const IN_PLACE: [&str; 4] = ["$ref", "anyOf", "oneOf", "allOf"];
/// Keywords that are listed whatever their value, and as one constraint with all that they hold.
const WHOLE: [&str; 20] = [
    "type",
    "const",
    "enum",
    "multipleOf",
    "maxLength",
    "pattern",
    "maxItems",
    "maxProperties",
    "contains",
    "minContains",
    "maxContains",
    "propertyNames",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "not",
    "if",
    "then",
    "else",
    "$dynamicRef",
];
pub(super) const BOUNDS: [&str; 4] = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"];

pub(super) struct Constraint<'s> {
    /// Of the keyword, or of the schema where it has none.
    pub pointer: String,
    pub keyword: &'s str,
    /// The schema that holds the keyword.
    pub node: &'s Value,
    /// The schema whose `allOf` this one is a part of.
    pub all_of: Option<&'s Value>,
    /// The constraints that this keyword applies, as positions in the list.
    pub inner: Vec<usize>,
}

impl Constraint<'_> {
    /// A server may merge the parts of an `allOf` in a way of its own, so they are tried in it, and it is not.
    pub fn is_transparent(&self) -> bool {
        self.keyword == "allOf" || (self.keyword == "$ref" && self.all_of.is_some())
    }
}

pub(super) fn step(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// Whether a schema allows every value.
pub(super) fn is_open(schema: &Value) -> bool {
    *schema == true
        || schema.as_object().is_some_and(|node| !node.iter().any(|(key, value)| constrains(key, value)))
}

pub(super) fn constrains(keyword: &str, value: &Value) -> bool {
    match keyword {
        "minLength" | "minItems" | "minProperties" => *value != 0,
        "uniqueItems" => *value == true,
        "required" | "prefixItems" => value.as_array().is_some_and(|list| !list.is_empty()),
        "properties" | "patternProperties" => value.as_object().is_some_and(|named| !named.is_empty()),
        "additionalProperties" | "additionalItems" | "unevaluatedItems" | "unevaluatedProperties" => {
            !is_open(value)
        }
        // A format that the judge does not know is only a description.
        "format" => {
            compile(&json!({"format": value}), true).is_ok_and(|format| !format.is_valid(&json!("\\ ({~")))
        }
        _ if BOUNDS.contains(&keyword) => value.is_number(),
        _ => keyword == "items" || WHOLE.contains(&keyword) || IN_PLACE.contains(&keyword),
    }
}

/// Everything that the root leads to. A schema that is used both inside and outside an `allOf` comes twice.
pub(super) fn constraints(root: &Value) -> Vec<Constraint<'_>> {
    let mut pointers = HashMap::new();
    each_subschema(root, &mut |pointer, node| {
        _ = pointers.insert(std::ptr::from_ref(node), pointer.to_owned())
    });
    let (mut found, mut sites, mut links) = (Vec::new(), HashMap::new(), Vec::new());
    let mut waiting = vec![(String::new(), root, None::<&Value>)];
    while let Some((place, node, all_of)) = waiting.pop() {
        let site = (place.clone(), all_of.is_some());
        if sites.contains_key(&site) {
            continue;
        }
        let (first, mut next) = (found.len(), Vec::new());
        if is_open(node) && all_of.is_none() {
            found.push(Constraint {
                pointer: place.clone(),
                keyword: "type",
                node,
                all_of,
                inner: Vec::new(),
            });
        }
        for (keyword, value) in
            node.as_object().into_iter().flatten().filter(|(key, value)| constrains(key, value))
        {
            let pointer = step(&place, keyword);
            let inner_all_of = match keyword.as_str() {
                "allOf" => Some(node),
                "$ref" => all_of,
                _ => None,
            };
            let target = |reference: &str| {
                let target = local_target(root, reference)?;
                Some((pointers.get(&std::ptr::from_ref(target.as_object()?))?.clone(), target))
            };
            let inner = match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => target(reference).into_iter().collect(),
                _ => held(keyword, &pointer, value),
            };
            for (place, schema) in inner {
                links.push((found.len(), (place.clone(), inner_all_of.is_some())));
                next.push((place, schema, inner_all_of));
            }
            found.push(Constraint { pointer, keyword, node, all_of, inner: Vec::new() });
        }
        sites.insert(site, first..found.len());
        waiting.extend(next.into_iter().rev());
    }
    for (outer, site) in links {
        found[outer].inner.extend(sites.get(&site).cloned().into_iter().flatten());
    }
    found
}

/// The schemas in a keyword's value, where their constraints are listed one by one.
fn held<'s>(keyword: &str, pointer: &str, value: &'s Value) -> Vec<(String, &'s Value)> {
    match (keyword, value) {
        ("properties" | "patternProperties", Value::Object(named)) => {
            named.iter().map(|(name, schema)| (step(pointer, name), schema)).collect()
        }
        ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(list)) => {
            list.iter().enumerate().map(|(index, schema)| (format!("{pointer}/{index}"), schema)).collect()
        }
        (
            "items"
            | "additionalItems"
            | "additionalProperties"
            | "unevaluatedItems"
            | "unevaluatedProperties",
            _,
        ) => {
            vec![(pointer.to_owned(), value)]
        }
        _ => Vec::new(),
    }
}

/// Whether no value can fit two branches: their types differ, or a property that each fixes to its own values.
pub(super) fn are_disjoint(root: &Value, branches: &Value) -> bool {
    let followed = |schema| follow(root, schema);
    let branches: Vec<&Value> = branches.as_array().into_iter().flatten().map(followed).collect();
    let values = |schema: &'_ Value| {
        schema.get("const").map(|only| vec![only.clone()]).or_else(|| schema["enum"].as_array().cloned())
    };
    let differ = |one: &Value, other: &Value| {
        let kind = |schema: &Value| schema["type"].as_str().map(|kind| kind.replace("integer", "number"));
        kind(one).zip(kind(other)).is_some_and(|(one, other)| one != other)
            || values(one)
                .zip(values(other))
                .is_some_and(|(one, other)| !one.iter().any(|value| other.contains(value)))
    };
    let exclude = |one: &Value, other: &Value| {
        let names = one["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        differ(one, other)
            || names.into_iter().any(|name| {
                differ(follow(root, &one["properties"][name]), follow(root, &other["properties"][name]))
            })
    };
    branches.iter().enumerate().all(|(index, one)| branches[..index].iter().all(|other| exclude(one, other)))
}

fn follow<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    schema["$ref"].as_str().and_then(|reference| local_target(root, reference)).unwrap_or(schema)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_followed_once_and_unused_or_idle_keywords_are_left_out() {
        let schema = json!({
            "title": "Tree",
            "properties": {"a/b": {"minLength": 0, "format": "colour", "type": "string"}, "next": {"$ref": "#"}},
            "additionalProperties": true,
            "$defs": {"Unused": {"type": "null"}},
        });
        let found = constraints(&schema);
        let pointers: Vec<_> = found.iter().map(|constraint| constraint.pointer.as_str()).collect();
        assert_eq!(pointers, ["/properties", "/properties/a~1b/type", "/properties/next/$ref"]);
        assert_eq!((&found[0].inner, &found[2].inner), (&vec![1, 2], &vec![0]));
    }

    #[test]
    fn a_discriminator_or_different_types_make_branches_disjoint() {
        let branch = |kind| json!({"properties": {"kind": {"const": kind}}, "required": ["kind"]});
        let root = json!({"$defs": {"Cat": branch("cat")}});
        assert!(are_disjoint(&root, &json!([{"$ref": "#/$defs/Cat"}, branch("dog")])));
        assert!(!are_disjoint(&root, &json!([{"$ref": "#/$defs/Cat"}, branch("cat")])));
        assert!(!are_disjoint(&root, &json!([{"type": "integer"}, {"type": "number"}])));
    }
}
