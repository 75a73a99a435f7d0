//! The keywords that may be why a schema fails, with those that cost least to lose first.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::constraints::{Keywords, constrains, step};
use crate::json::canonical;
use crate::probe::catalogue::DEFINITIONS;
use crate::suite::each_subschema;

/// Keywords from which a server can tell what kind of value to write.
const TYPING: [&str; 8] = ["type", "const", "enum", "$ref", "anyOf", "oneOf", "allOf", "properties"];
/// Keywords that carry other schemas, or without which little is left.
const STRUCTURE: [&str; 9] =
    ["type", "$ref", "anyOf", "oneOf", "allOf", "properties", "items", "prefixItems", "additionalProperties"];
/// A grammar spells out each repetition, so a count above this is worth suspecting.
const LARGE_COUNT: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Likely,
    /// A schema that does not say what kind of value it is about.
    Untyped,
    /// A combinator that only adds to an object's own `properties`.
    Aside,
    Leaf,
    Structure,
}

#[derive(Debug, Clone)]
pub(super) struct Suspect {
    pub rank: Rank,
    pub keyword: String,
    /// The pointers of the schemas that have it among the same constraints.
    pub places: Vec<String>,
    /// Equal for the same keyword among the same constraints, in any schema.
    pub likeness: String,
}

impl Suspect {
    pub fn pointers(&self) -> impl Iterator<Item = String> {
        self.places
            .iter()
            .map(|place| if self.rank == Rank::Untyped { place.clone() } else { step(place, &self.keyword) })
    }
}

pub(super) fn is_untyped(node: &Keywords) -> bool {
    !TYPING.iter().any(|keyword| node.contains_key(*keyword))
}

pub(super) fn suspects(schema: &Value) -> Vec<Suspect> {
    let mut found: IndexMap<String, Suspect> = IndexMap::new();
    let mut add = |rank, keyword: &str, place: &str, likeness: String| {
        let likeness = format!("{keyword} {likeness}");
        let new =
            || Suspect { rank, keyword: keyword.to_owned(), places: Vec::new(), likeness: likeness.clone() };
        found.entry(likeness.clone()).or_insert_with(new).places.push(place.to_owned());
    };
    // Taking something out of a negated schema would make the whole stricter, so it goes as one.
    let (mut negated, mut branches) = (Vec::<String>::new(), Vec::<String>::new());
    each_subschema(schema, &mut |place, node| {
        if negated.iter().any(|outer| format!("{place}/").starts_with(outer)) {
            return;
        }
        negated.extend(
            ["not", "if"]
                .iter()
                .filter(|name| node.contains_key(**name))
                .map(|name| format!("{place}/{name}/")),
        );
        let is_aside =
            |keyword: &str| node.contains_key("properties") && ["anyOf", "oneOf", "allOf"].contains(&keyword);
        let is_branch =
            place.rsplit_once('/').is_some_and(|(list, _)| branches.iter().any(|aside| aside == list));
        if is_untyped(node) && !is_branch {
            add(Rank::Untyped, "type", place, format!("absent {}", canonical(&json!(node))));
        }
        let properties = node.get("properties").and_then(Value::as_object).into_iter().flatten();
        for (name, _) in properties.filter(|(_, schema)| schema.is_boolean()) {
            add(Rank::Untyped, "type", &step(&step(place, "properties"), name), "boolean".to_owned());
        }
        let demands = node.iter().filter(|(keyword, value)| constrains(keyword, value));
        let demands =
            canonical(&Value::Object(demands.map(|(key, value)| (key.clone(), value.clone())).collect()));
        let demands = crate::digest::sha256(demands);
        for (keyword, value) in node.iter().filter(|(keyword, _)| !DEFINITIONS.contains(&keyword.as_str())) {
            let is_count = keyword.ends_with("Length") || keyword.ends_with("Items");
            let rank = match keyword.as_str() {
                "pattern" => Rank::Likely,
                _ if is_count && value.as_u64().is_some_and(|count| count > LARGE_COUNT) => Rank::Likely,
                _ if is_aside(keyword) => Rank::Aside,
                _ if STRUCTURE.contains(&keyword.as_str()) && !value.is_boolean() => Rank::Structure,
                _ => Rank::Leaf,
            };
            if rank == Rank::Aside {
                branches.push(step(place, keyword));
            }
            add(
                rank,
                keyword,
                place,
                if constrains(keyword, value) { demands.clone() } else { String::new() },
            );
        }
    });
    let mut found: Vec<Suspect> = found.into_values().collect();
    // Inner structure goes before outer, and a `type` after what it qualifies.
    let depth = |suspect: &Suspect| std::cmp::Reverse(suspect.places[0].matches('/').count());
    found.sort_by_key(|suspect| {
        (
            suspect.rank,
            (suspect.rank == Rank::Structure)
                .then(|| (suspect.places[0].is_empty(), suspect.keyword == "type", depth(suspect))),
        )
    });
    found
}
