//! Takes suspects out of a schema or writes them another way. The result allows all that the schema did.

use serde_json::{Value, json};

use super::constraints::{Keywords, are_disjoint, constrains};
use super::pattern::plain;
use super::suspects::{Rank, Suspect, is_untyped};
use crate::json::excerpt;
use crate::probe::catalogue::{DEFINITIONS, any_value};
use crate::probe::record::Change;
use crate::suite::{each_subschema, each_subschema_mut, local_target};

const ROOT_NAME: &str = "Root";

/// Each suspect comes with whether it may be rewritten. One that is not, or cannot be, is taken out.
pub(super) fn edited<'a>(
    schema: &Value,
    edits: impl IntoIterator<Item = (&'a Suspect, bool)>,
) -> (Value, Vec<Change>) {
    let (mut root, mut changes) = (schema.clone(), Vec::new());
    let mut edits: Vec<_> = edits.into_iter().collect();
    // Structure is copied and moved, so what is inside it must be settled first.
    edits.sort_by_key(|(suspect, _)| suspect.rank);
    for (suspect, may_rewrite) in edits {
        for (place, pointer) in suspect.places.iter().zip(suspect.pointers()) {
            let written =
                schema.pointer(&pointer).and_then(short_value).filter(|_| suspect.rank != Rank::Untyped);
            let rewritten = may_rewrite.then(|| rewrite(&mut root, place, &suspect.keyword)).flatten();
            let Some(node) = root.pointer_mut(place) else { continue };
            let (what, equivalent) = rewritten.unwrap_or_else(|| take_out(node, suspect));
            let what = written.map_or_else(|| what.clone(), |written| format!("{written} is {what}"));
            changes.push(Change { pointer, what, equivalent });
        }
    }
    let is_root_copied = root["$defs"].get(ROOT_NAME).is_some() && schema["$defs"].get(ROOT_NAME).is_none();
    if is_root_copied {
        let mut copy = root.clone();
        strip_root_keywords(&mut copy);
        root["$defs"][ROOT_NAME] = copy;
    }
    if has_references(schema)
        && !has_references(&root)
        && let Value::Object(keywords) = &mut root
    {
        keywords.retain(|keyword, _| !DEFINITIONS.contains(&keyword.as_str()));
    }
    if changes.iter().any(|change| !change.equivalent) {
        open_overlapping_unions(&mut root);
    }
    (root, changes)
}

/// A pattern, a limit or a reference, as the user knows it.
fn short_value(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(excerpt(text, 200)),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn has_references(schema: &Value) -> bool {
    let mut found = false;
    each_subschema(schema, &mut |_, node| {
        found |= node.contains_key("$ref") || node.contains_key("$dynamicRef")
    });
    found
}

fn strip_root_keywords(schema: &mut Value) {
    let placed = ["$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions"];
    if let Value::Object(keywords) = schema {
        keywords.retain(|keyword, _| !placed.contains(&keyword.as_str()));
    }
}

/// Looser branches may overlap, and `oneOf` would then refuse what it took before.
fn open_overlapping_unions(root: &mut Value) {
    let before = root.clone();
    each_subschema_mut(root, &mut |node| {
        if node.get("oneOf").is_some_and(|branches| !are_disjoint(&before, branches))
            && let Some(branches) = node.shift_remove("oneOf")
        {
            node.entry("anyOf").or_insert(branches);
        }
    });
}

fn take_out(node: &mut Value, suspect: &Suspect) -> (String, bool) {
    let keyword = suspect.keyword.as_str();
    let mut equivalent = *node != false;
    if node.is_boolean() {
        *node = json!({});
    }
    let Value::Object(keywords) = node else { return (String::new(), true) };
    let mut what = "given a `type` that lists every type".to_owned();
    if suspect.rank != Rank::Untyped {
        equivalent = keywords.shift_remove(keyword).is_none_or(|value| !constrains(keyword, &value));
        what = "taken out".to_owned();
        // These would now apply to what the keyword had covered.
        let dependants: &[&str] = match keyword {
            "properties" | "patternProperties" => &["additionalProperties", "unevaluatedProperties"],
            "prefixItems" => &["items", "unevaluatedItems"],
            _ if suspect.rank >= Rank::Aside && !equivalent => &["unevaluatedProperties", "unevaluatedItems"],
            _ => &[],
        };
        keywords.retain(|name, _| !dependants.contains(&name.as_str()));
    }
    if is_untyped(keywords) {
        keywords.insert("type".to_owned(), any_value()["type"].take());
    }
    (what, equivalent)
}

/// What was done, and whether the schema still allows exactly the same.
fn rewrite(root: &mut Value, place: &str, keyword: &str) -> Option<(String, bool)> {
    let node = root.pointer(place)?.as_object()?;
    let value = node.get(keyword)?;
    let (replacement, what, equivalent) = match keyword {
        "pattern" => {
            let plain = plain(value.as_str()?).filter(|plain| *value != plain.pattern)?;
            let is_padded = plain.pattern.matches(".*").count() > value.as_str()?.matches(".*").count();
            let caveat = if is_padded { ", which is the same for text without line breaks" } else { "" };
            (json!({"pattern": plain.pattern}), format!("written as {}{caveat}", plain.pattern), plain.exact)
        }
        "items" if *value == false => {
            let length = node.get("prefixItems").and_then(Value::as_array).map_or(0, Vec::len) as u64;
            let most = node.get("maxItems").and_then(Value::as_u64).map_or(length, |most| most.min(length));
            (json!({"maxItems": most}), format!("written as `maxItems: {most}`"), true)
        }
        "allOf" => match value.as_array()?.as_slice() {
            [only] if stands_alone(node, keyword) => {
                (only.clone(), "replaced by its only schema".to_owned(), true)
            }
            _ => return None,
        },
        "$ref" if *value == "#" && has_room_for_root(root) => {
            let reference = format!("#/$defs/{ROOT_NAME}");
            root["$defs"][ROOT_NAME] = json!(true);
            (json!({"$ref": reference}), format!("pointed at a copy of the root in {reference}"), true)
        }
        "$ref" if stands_alone(node, keyword) => {
            let mut target = local_target(root, value.as_str()?)?.clone();
            strip_root_keywords(&mut target);
            (target, "replaced by the schema that it names".to_owned(), true)
        }
        _ => return None,
    };
    let Value::Object(replacement) = replacement else { return None };
    let node = root.pointer_mut(place)?.as_object_mut()?;
    if !replacement.contains_key(keyword) {
        node.shift_remove(keyword);
    }
    node.extend(replacement);
    Some((what, equivalent))
}

/// `true` holds the copy's place until every edit has been made.
fn has_room_for_root(root: &Value) -> bool {
    root.get("$defs")
        .is_none_or(|all| all.is_object() && all.get(ROOT_NAME).is_none_or(|taken| *taken == true))
}

fn stands_alone(node: &Keywords, keyword: &str) -> bool {
    node.iter().all(|(name, value)| name == keyword || !constrains(name, value))
}

#[cfg(test)]
mod tests {
    use super::super::suspects::suspects;
    use super::*;

    fn edit(schema: &Value, pointer: &str, may_rewrite: bool) -> (Value, bool) {
        let all = suspects(schema);
        let suspect = all.iter().find(|suspect| suspect.pointers().any(|own| own == pointer)).unwrap();
        let (schema, changes) = edited(schema, [(suspect, may_rewrite)]);
        (schema, changes.iter().all(|change| change.equivalent))
    }

    #[test]
    fn a_reference_is_inlined_and_one_to_the_root_gets_a_definition() {
        let schema = json!({"items": {"$ref": "#k"}, "$defs": {"K": {"$anchor": "k", "const": 1}}});
        assert_eq!(edit(&schema, "/items/$ref", true), (json!({"items": {"const": 1}}), true));
        let list = json!({"items": {"$ref": "#/$defs/Root"}});
        let expected = json!({"items": list["items"], "$defs": {"Root": list}});
        assert_eq!(edit(&json!({"items": {"$ref": "#"}}), "/items/$ref", true), (expected, true));
    }

    #[test]
    fn taking_a_keyword_out_never_makes_a_schema_stricter() {
        let union =
            json!({"oneOf": [{"type": "string", "pattern": "a"}, {"type": "string", "maxLength": 0}]});
        let expected = json!({"anyOf": [{"type": "string"}, {"type": "string", "maxLength": 0}]});
        assert_eq!(edit(&union, "/oneOf/0/pattern", false), (expected, false));
        let closed =
            json!({"type": "object", "properties": {"a": {"const": 1}}, "additionalProperties": false});
        assert_eq!(edit(&closed, "/properties", false), (json!({"type": "object"}), false));
        let negated = suspects(&json!({"type": "string", "not": {"pattern": "a"}}));
        assert!(negated.iter().all(|suspect| suspect.keyword != "pattern"));
    }
}
