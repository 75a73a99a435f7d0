//! Finds the one construct that is known to kill a whole server: a `pattern` with a `(?` group.

use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hazard {
    /// The JSON pointer of the keyword.
    pub pointer: String,
    pub pattern: String,
}

pub(super) fn special_group(schema: &Value) -> Option<Hazard> {
    find(schema, false)
}

/// `names` is set where an object's keys are the user's own names, and not keywords.
fn find(value: &Value, names: bool) -> Option<Hazard> {
    let under = |step: &str, hazard: Hazard| Hazard {
        pointer: format!("/{}{}", step.replace('~', "~0").replace('/', "~1"), hazard.pointer),
        ..hazard
    };
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(under(&index.to_string(), find(item, false)?))),
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            let found = match (key.as_str(), member) {
                _ if names => find(member, false),
                ("pattern", Value::String(pattern)) => has_special_group(pattern)
                    .then(|| Hazard { pointer: String::new(), pattern: pattern.clone() }),
                ("const" | "enum" | "default" | "examples", _) => None,
                ("properties" | "$defs" | "definitions", _) => find(member, true),
                _ => find(member, false),
            };
            Some(under(key, found?))
        }),
        _ => None,
    }
}

fn has_special_group(pattern: &str) -> bool {
    let mut in_class = false;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '[' => in_class = true,
            ']' => in_class = false,
            '(' if !in_class && characters.peek() == Some(&'?') => return true,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lookahead_is_found_under_a_property_named_like_a_keyword() {
        let schema = json!({"properties": {"default": {"anyOf": [{}, {"pattern": "^(?!x)a$"}]}}});
        assert_eq!(special_group(&schema).unwrap().pointer, "/properties/default/anyOf/1/pattern");
    }

    #[test]
    fn a_literal_bracket_and_example_data_are_harmless() {
        let schema = json!({"pattern": "^\\(?[(?]a$", "examples": [{"pattern": "(?i)"}]});
        assert_eq!(special_group(&schema), None);
    }
}
