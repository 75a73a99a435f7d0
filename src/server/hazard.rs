//! Finds the constructs that are known to kill or hang a whole server, in the compiler that makes its grammars.

use std::collections::HashSet;

use serde_json::Value;

use crate::suite::each_subschema;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hazard {
    /// The JSON pointer of the keyword.
    pub pointer: String,
    /// What it has, to follow the words "it has".
    pub what: String,
}

/// Only older compilers die of a `(?` group.
pub(super) fn find(schema: &Value, dies_of_groups: bool) -> Option<Hazard> {
    let (mut found, mut merges) = (None, Vec::new());
    each_subschema(schema, &mut |pointer, keywords| {
        if let Some(Value::String(pattern)) = keywords.get("pattern")
            && let Some(what) = deadly_part(pattern, dies_of_groups)
        {
            let (pointer, what) = (format!("{pointer}/pattern"), format!("{what}: {pattern}"));
            found.get_or_insert(Hazard { pointer, what });
        }
        let parts = keywords.get("allOf").and_then(Value::as_array).into_iter().flatten();
        let targets = parts.filter_map(|part| part["$ref"].as_str()?.strip_prefix('#'));
        merges.extend(targets.filter(|target| !target.is_empty()).map(|target| (pointer.to_owned(), target)));
    });
    found.or_else(|| {
        let pointer = format!("{}/allOf", on_a_cycle(merges)?);
        Some(Hazard { pointer, what: "a reference back to the schema that it is in".to_owned() })
    })
}

fn deadly_part(pattern: &str, dies_of_groups: bool) -> Option<&'static str> {
    let (mut closer, mut characters) = (None, pattern.chars().peekable());
    while let Some(character) = characters.next() {
        match (character, closer) {
            ('\\', _) => _ = characters.next(),
            _ if closer == Some(character) => closer = None,
            ('[', None) => closer = Some(']'),
            ('{', None) => closer = Some('}'),
            ('(', None) if dies_of_groups && characters.peek() == Some(&'?') => return Some("a `(?` group"),
            // The compiler never gets past one, though it refuses a pattern without anchors before that.
            (']' | '}', None) if pattern.starts_with('^') && pattern.ends_with('$') => {
                return Some("a closing bracket without a backslash");
            }
            _ => {}
        }
    }
    None
}

/// A reference in an `allOf` is merged with no check for recursion. Each merge is a place and its target.
fn on_a_cycle(mut merges: Vec<(String, &str)>) -> Option<String> {
    fn enclosing(place: &str) -> impl Iterator<Item = &str> {
        place.match_indices('/').map(|(end, _)| &place[..end]).chain([place])
    }
    loop {
        let targets: HashSet<&str> = merges.iter().map(|(_, target)| *target).collect();
        let holders: HashSet<&str> = merges.iter().flat_map(|(place, _)| enclosing(place)).collect();
        let is_linked = |(place, target): &&(String, &str)| {
            holders.contains(target) && enclosing(place).any(|outer| targets.contains(outer))
        };
        let linked: Vec<_> = merges.iter().filter(is_linked).cloned().collect();
        if linked.len() == merges.len() {
            return linked.into_iter().next().map(|(place, _)| place);
        }
        merges = linked;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lookahead_is_found_under_a_property_named_like_a_keyword() {
        let schema = json!({"properties": {"default": {"anyOf": [{}, {"pattern": "^(?!x)a$"}]}}});
        assert_eq!(find(&schema, true).unwrap().pointer, "/properties/default/anyOf/1/pattern");
    }

    #[test]
    fn a_literal_bracket_and_example_data_are_harmless() {
        let schema = json!({"pattern": "^\\(?[(?]a$", "examples": [{"pattern": "(?i)"}]});
        assert_eq!(find(&schema, true), None);
    }

    #[test]
    fn a_closing_bracket_is_a_hazard_only_where_nothing_opened_it() {
        let is_hazard = |pattern| find(&json!({"pattern": pattern}), false).is_some();
        assert_eq!(
            ["^[[:alpha:]]$", "^a}$", r"^[}]a{2}\]$", "^(?:a)$"].map(is_hazard),
            [true, true, false, false]
        );
    }

    #[test]
    fn a_merged_reference_is_a_hazard_only_on_a_cycle_of_merges() {
        let merged = json!({"allOf": [{"$ref": "#/$defs/N"}]});
        let with = |next: &Value| json!({"items": merged, "$defs": {"N": {"properties": {"next": next}}}});
        assert_eq!(find(&with(&merged), true).unwrap().pointer, "/$defs/N/properties/next/allOf");
        assert_eq!(find(&with(&json!({"$ref": "#/$defs/N"})), true), None);
    }
}
