//! Makes probes for one constraint of the user's.
//!
//! Patterns, formats and bounds are tried as they are written. A length of 200 or an object of 30 names cannot be
//! broken in a short answer, so a small probe of the same build stands in. Either gets the constraint's
//! surroundings, because a server that honours one keyword of a schema may pass over its neighbours.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::constraints::{BOUNDS, Constraint, IN_PLACE, Keywords, are_disjoint, constraints, is_open};
use crate::probe::catalogue::{Catalogue, DEFINITIONS, Probe, any_value};
use crate::suite::{compile, each_subschema};

const STRING_KEYWORDS: [&str; 2] = ["pattern", "format"];
const TEMPTING_STRINGS: [&str; 4] = ["hello world", "12", "A-1!", ""];
/// How far past a bound the tempting number lies.
const OVERSHOOT: i64 = 7;
const ORDINARY: i64 = 12;

/// The type of the values that a schema is about, `null` aside.
fn kind(node: &Value) -> Option<&str> {
    let listed = node["type"].as_array().into_iter().flatten().filter_map(Value::as_str);
    node["type"].as_str().or_else(|| listed.into_iter().find(|kind| *kind != "null"))
}

fn alone(constraint: &Constraint) -> Value {
    json!({constraint.keyword: constraint.node[constraint.keyword]})
}

/// The values that a sibling `enum` or `const` offers, when the constraint is about such plain values.
fn offered(constraint: &Constraint) -> Option<(&'static str, Vec<Value>)> {
    let Constraint { keyword, node, .. } = *constraint;
    let is_plain = ["type", "minLength", "maxLength", "multipleOf"].contains(&keyword)
        || STRING_KEYWORDS.contains(&keyword)
        || BOUNDS.contains(&keyword);
    let only = node.get("const").map(|only| ("const", vec![only.clone()]));
    only.or_else(|| Some(("enum", node["enum"].as_array()?.clone()))).filter(|_| is_plain)
}

/// The constraint itself, where a short value breaks it.
pub(super) fn itself(constraint: &Constraint) -> Option<Probe> {
    let Constraint { keyword, node, .. } = *constraint;
    let mut check = alone(constraint);
    let (control, tempting) = if let Some((_, values)) = offered(constraint) {
        (json!({"enum": values}), values)
    } else if STRING_KEYWORDS.contains(&keyword) {
        check["type"] = json!("string");
        (json!({"type": "string"}), TEMPTING_STRINGS.map(Value::from).to_vec())
    } else if BOUNDS.contains(&keyword) {
        let bound = node[keyword].as_f64().filter(|bound| bound.abs() < 1e18)? as i64;
        check["type"] = json!(kind(node).filter(|kind| *kind == "integer").unwrap_or("number"));
        (json!({"type": check["type"]}), vec![json!(bound - OVERSHOOT), json!(bound + OVERSHOOT)])
    } else {
        return None;
    };
    let validator = compile(&check, true).ok()?;
    let forbidden = tempting.into_iter().find(|value| !validator.is_valid(value))?;
    let kept = ["const", "enum"].iter().chain(&STRING_KEYWORDS).chain(&BOUNDS);
    let mut schema: Keywords =
        kept.filter_map(|&name| Some((name.to_owned(), node.get(name)?.clone()))).collect();
    if node.get("type").is_some() {
        // Without `null`, so that the model cannot step aside.
        schema.insert("type".to_owned(), check.get("type").unwrap_or(&node["type"]).clone());
    }
    schema.entry(keyword).or_insert_with(|| node[keyword].clone());
    let schema = Value::Object(schema);
    // A bound that overflows in the server can shut out every ordinary number.
    let is_ordinary = BOUNDS.contains(&keyword) && compile(&schema, true).ok()?.is_valid(&json!(ORDINARY));
    let allows =
        if is_ordinary && control.get("enum").is_none() { vec![json!(ORDINARY)] } else { Vec::new() };
    Some(
        Probe { allows, ..Probe::new(keyword, check, control, vec![forbidden]) }
            .within(surrounded(schema, constraint)),
    )
}

/// The built-in probe that is most like the constraint, in the constraint's surroundings.
pub(super) fn stand_in(catalogue: &Catalogue, root: &Value, constraint: &Constraint) -> Option<Probe> {
    let node = constraint.node;
    if is_open(node) {
        return Some(Probe {
            allows: vec![json!(ORDINARY)],
            ..Probe::new("type", json!({}), any_value(), Vec::new())
        });
    }
    let keyword = match constraint.keyword {
        "items" if node["items"].is_array() => "prefixItems",
        "additionalItems" => "items",
        "dependencies" => "dependentRequired",
        // Values that all fit already make the constraint hold wherever their list does.
        other => offered(constraint).filter(|_| itself(constraint).is_none()).map_or(other, |(list, _)| list),
    };
    let wanted = traits(root, node, keyword);
    let route = if keyword == "$ref" { route(root, constraint) } else { Route::Plain };
    let fitting = catalogue.probes.iter().filter(|probe| {
        probe.stand_in && probe.keyword == keyword && (keyword != "$ref" || route_of(&probe.sent()) == route)
    });
    let probe = fitting.min_by_key(|probe| {
        traits(&probe.schema, &probe.schema, keyword).symmetric_difference(&wanted).count()
    })?;
    if probe.opening.is_some() {
        return Some(probe.clone());
    }
    let mut schema = probe.schema.clone();
    if ["minLength", "maxLength"].contains(&keyword) {
        STRING_KEYWORDS
            .iter()
            .filter(|name| node.get(name).is_some())
            .for_each(|&name| schema[name] = node[name].clone());
    }
    let schema = surrounded(schema, constraint);
    Some(if schema == probe.schema { probe.clone() } else { probe.within(schema) })
}

/// How a reference is reached. A compiler that resolves references in one pass may miss some.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    Plain,
    /// It is in a definition that is written after every use of it.
    Ahead,
    /// The root is a reference to something else.
    BehindRoot,
}

fn route(root: &Value, constraint: &Constraint) -> Route {
    if root.get("$ref").is_some_and(|first| *first != constraint.node["$ref"]) {
        return Route::BehindRoot;
    }
    let holder = constraint.pointer.split('/').take(3).collect::<Vec<_>>();
    let (is_definition, holder) =
        (holder.get(1).is_some_and(|name| DEFINITIONS.contains(name)), holder.join("/"));
    let mut is_ahead = false;
    each_subschema(root, &mut |pointer, node| {
        let uses_it = node
            .get("$ref")
            .and_then(Value::as_str)
            .is_some_and(|target| target.strip_prefix('#') == Some(&holder));
        is_ahead = (is_ahead || pointer == holder) && !uses_it;
    });
    if is_definition && is_ahead { Route::Ahead } else { Route::Plain }
}

fn route_of(schema: &Value) -> Route {
    let references = constraints(schema).into_iter().filter(|constraint| constraint.keyword == "$ref");
    references.map(|constraint| route(schema, &constraint)).max().unwrap_or(Route::Plain)
}

/// What about a schema is known to change how servers treat this keyword of it.
fn traits(root: &Value, node: &Value, keyword: &str) -> HashSet<String> {
    let mut required = node["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_type_list = keyword == "type" && node["type"].is_array();
    let flags = [
        ("items", node.get("items").is_some()),
        ("prefixItems", node.get("prefixItems").is_some() || node["items"].is_array()),
        ("false", node[keyword] == false),
        ("types", is_type_list),
        ("undeclared", keyword == "required" && required.any(|name| node["properties"].get(name).is_none())),
        ("overlap", keyword == "oneOf" && !are_disjoint(root, &node["oneOf"])),
    ];
    let flags = flags.into_iter().filter_map(|(name, holds)| holds.then_some(name));
    flags.chain(kind(node).filter(|_| !is_type_list)).map(str::to_owned).collect()
}

fn surrounded(mut schema: Value, constraint: &Constraint) -> Value {
    let own_kind = kind(&schema).filter(|_| constraint.keyword != "type");
    let plain = own_kind.map_or_else(any_value, |kind| json!({"type": kind}));
    add_idle_neighbours(&mut schema, constraint.node, constraint.keyword, &plain);
    let Some(holder) = constraint.all_of else { return schema };
    let definitions = schema.as_object_mut().and_then(|keywords| keywords.shift_remove("$defs"));
    let mut outer = json!({"allOf": [schema]});
    definitions.into_iter().for_each(|definitions| outer["$defs"] = definitions);
    if holder.get("properties").is_some() {
        outer["properties"] = json!({});
    }
    if let Some(kind) = own_kind_of(holder, &plain) {
        outer["type"] = kind;
    }
    add_idle_neighbours(&mut outer, holder, "allOf", &plain);
    outer
}

/// The holder's `type`, unless the probe is about values of another.
fn own_kind_of(holder: &Value, plain: &Value) -> Option<Value> {
    holder.get("type").filter(|kind| **kind == plain["type"]).cloned()
}

/// Gives `schema` the combinators that `node` has beside `keyword`, in a form that demands nothing more.
fn add_idle_neighbours(schema: &mut Value, node: &Value, keyword: &str, plain: &Value) {
    for name in IN_PLACE.into_iter().filter(|name| *name != keyword && node.get(name).is_some()) {
        if name == "$ref" {
            schema["$ref"] = json!("#/$defs/Plain");
            schema["$defs"]["Plain"] = plain.clone();
        } else {
            schema[name] = json!([plain]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probes(schema: &Value, pointer: &str) -> (Option<Probe>, Option<Probe>) {
        let found = constraints(schema);
        let constraint = found.iter().find(|constraint| constraint.pointer == pointer).unwrap();
        (itself(constraint), stand_in(&Catalogue::built_in(), schema, constraint))
    }

    #[test]
    fn a_bound_is_tried_with_its_own_value_and_without_the_way_out_through_null() {
        let probe = probes(&json!({"type": ["integer", "null"], "maximum": 10}), "/maximum").0.unwrap();
        assert_eq!(
            (probe.schema, probe.forbids),
            (json!({"maximum": 10, "type": "integer"}), vec![json!(17)])
        );
    }

    #[test]
    fn a_stand_in_has_the_build_and_the_neighbours_of_the_constraint() {
        let variant = |schema, pointer| probes(&schema, pointer).1.unwrap().variant;
        assert_eq!(variant(json!({"type": "array", "minItems": 9}), "/minItems"), "without items");
        assert_eq!(variant(json!({"required": ["x"]}), "/required"), "a name that is not declared");
        assert_eq!(variant(json!({"type": "string", "enum": ["a"]}), "/type"), "strings");
        let (uses, definitions) =
            (json!({"$ref": "#/$defs/A"}), json!({"A": {"$ref": "#/$defs/B"}, "B": {}}));
        let inner = "/$defs/A/$ref";
        assert_eq!(variant(json!({"$defs": definitions, "items": uses}), inner), "to $defs");
        assert_eq!(variant(json!({"items": uses, "$defs": definitions}), inner), "in a later definition");
        let schema = json!({"allOf": [{"type": "string", "maxLength": 90, "pattern": "^a+$"}]});
        assert_eq!(
            probes(&schema, "/allOf/0/maxLength").1.unwrap().schema,
            json!({"allOf": [{"type": "string", "maxLength": 2, "pattern": "^a+$"}]})
        );
    }
}
