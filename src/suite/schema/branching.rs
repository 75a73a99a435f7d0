//! Foresees when listing a value's schema errors would take too long.
//!
//! The validator decides validity quickly, but it explains a failed `anyOf` branch by branch. Where
//! branches recurse, a deeply nested reply has exponentially many.

use serde_json::Value;

use super::walk::local_target;

/// Pairs of a subschema and a value that are always allowed, and how many more each value adds.
const BASE_VISITS: usize = 20_000;
const VISITS_PER_VALUE: usize = 50;

fn size(value: &Value) -> usize {
    1 + inner_values(value).map(size).sum::<usize>()
}

fn inner_values(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|members| members.values()))
}

/// Whether the errors of `value` are few enough to list.
pub fn can_list_errors(root: &Value, value: &Value) -> bool {
    let mut room = BASE_VISITS + VISITS_PER_VALUE * size(value);
    let mut open = vec![(root, value)];
    while let Some((schema, value)) = open.pop() {
        let before = open.len();
        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), inner) {
                ("$ref", Value::String(to)) => open.extend(local_target(root, to).zip(Some(value))),
                ("allOf" | "anyOf" | "oneOf", _) => {
                    open.extend(inner_values(inner).map(|branch| (branch, value)))
                }
                ("then" | "else", _) => open.push((inner, value)),
                ("properties", Value::Object(named)) => {
                    let members = value.as_object().into_iter().flatten();
                    open.extend(members.filter_map(|(name, member)| Some((named.get(name)?, member))));
                }
                ("items" | "additionalProperties", Value::Object(_)) => {
                    open.extend(inner_values(value).map(|part| (inner, part)));
                }
                ("items" | "prefixItems", _) => open.extend(inner_values(inner).zip(inner_values(value))),
                _ => {}
            }
        }
        match room.checked_sub(open.len() - before) {
            Some(left) => room = left,
            None => return false,
        }
    }
    true
}
