//! Lints the schemas: keywords that do nothing, and objects that accept more than was meant.

use jsonschema::Draft;
use serde_json::{Map, Value};

use super::Report;
use super::cases::place;
use crate::judge::Judge;
use crate::suite::{Suite, compile, each_subschema};

/// The keywords of any draft that constrain a value.
const CONSTRAINTS: &str = "$ref $dynamicRef $recursiveRef additionalItems additionalProperties allOf anyOf const \
    contains dependencies dependentRequired dependentSchemas else enum exclusiveMaximum exclusiveMinimum format \
    if items maxContains maxItems maxLength maxProperties maximum minContains minItems minLength minProperties \
    minimum multipleOf not oneOf pattern patternProperties prefixItems properties propertyNames required then \
    type unevaluatedItems unevaluatedProperties uniqueItems";
/// The other keywords, with those that Pydantic and OpenAPI add.
const OTHERS: &str = "$anchor $comment $defs $dynamicAnchor $id $recursiveAnchor $schema $vocabulary \
    contentEncoding contentMediaType contentSchema default definitions deprecated description discriminator \
    example examples id readOnly title writeOnly";
/// What other libraries call a keyword.
const FOREIGN: [(&str, &str); 8] = [
    ("min", "minimum"),
    ("max", "maximum"),
    ("ge", "minimum"),
    ("le", "maximum"),
    ("gt", "exclusiveMinimum"),
    ("lt", "exclusiveMaximum"),
    ("regex", "pattern"),
    ("ref", "$ref"),
];

pub(super) fn check(suite: &Suite, judge: &Judge<'_>, report: &mut Report) {
    let mut seen = vec![false; suite.schemas.len()];
    let options = jsonschema::options();
    for case in suite.cases.iter().filter(|case| !std::mem::replace(&mut seen[case.schema], true)) {
        let shared = suite.origin.schema_file.clone().filter(|_| case.schema == 0);
        let file = shared.unwrap_or_else(|| place(suite, case));
        let schema = &suite.schemas[case.schema];
        let server = schema.server.as_ref().and_then(|server| compile(server, false).err());
        if let Some(error) = judge.validator(case).err().or(server) {
            report.error("schema", &file, error);
            continue;
        }
        let draft = Draft::Draft202012.detect(&schema.judged);
        each_subschema(&schema.judged, &mut |pointer, keywords| {
            let here = format!("{file}#{pointer}");
            let here = here.trim_end_matches('#');
            keywords.keys().for_each(|keyword| lint_keyword(keyword, draft, here, report));
            lint_object(suite, pointer, keywords, here, report);
            if let Some(Value::String(format)) = keywords.get("format")
                && suite.judging.assert_formats
                && !options.is_known_format(draft, format)
            {
                let message =
                    format!("the format `{format}` is not known in this draft, so any string passes");
                report.advise("format", here, message, "correct its name, or use a `pattern`");
            }
        });
    }
}

fn meant_by(keyword: &str) -> Option<&'static str> {
    let written = keyword.to_lowercase().replace(['_', '-', ' '], "");
    let distance = |known: &str| strsim::damerau_levenshtein(&written, &known.to_lowercase());
    let near = CONSTRAINTS.split(' ').filter(|known| distance(known) <= (known.len() / 4).min(2));
    let foreign = FOREIGN.iter().find(|(name, _)| *name == written).map(|(_, known)| *known);
    foreign.or(near.min_by_key(|known| distance(known)))
}

fn lint_keyword(keyword: &str, draft: Draft, here: &str, report: &mut Report) {
    let among = |list: &str| list.split(' ').any(|known| known == keyword);
    if draft.is_known_keyword(keyword) || keyword.starts_with("x-") || among(OTHERS) {
        return;
    }
    if among(CONSTRAINTS) {
        if draft != Draft::Draft202012 {
            let message =
                format!("`{keyword}` is not in the draft that `$schema` names, so it constrains nothing");
            report.fault("draft", here, message, "name a later draft, or remove `$schema` to use 2020-12");
        }
    } else if let Some(meant) = meant_by(keyword) {
        let message = format!("`{keyword}` is not a keyword, so it constrains nothing");
        report.fault("keyword", here, message, format!("did you mean `{meant}`?"));
    } else {
        let help = match keyword {
            "nullable" => r#"add "null" to `type`"#,
            _ => "if it is a property, move it into `properties`; a note of your own may start with `x-`",
        };
        report.advise("unknown", here, format!("`{keyword}` is not a keyword, and is ignored"), help);
    }
}

fn lint_object(suite: &Suite, pointer: &str, keywords: &Map<String, Value>, here: &str, report: &mut Report) {
    // These add to an object that is described elsewhere.
    let is_addition = pointer.split('/').any(|step| matches!(step, "if" | "then" | "else" | "not" | "allOf"));
    let Some(Value::Object(properties)) = keywords.get("properties").filter(|_| !is_addition) else { return };
    let required = keywords.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
    let optional = properties.iter().filter(|(name, property)| {
        let defaulted = suite.judging.use_defaults && property.get("default").is_some();
        !defaulted && !required.iter().any(|listed| listed == *name)
    });
    let optional: Vec<_> = optional.map(|(name, _)| format!("`{name}`")).collect();
    if !optional.is_empty() {
        let help = "a constrained model may skip an optional property: require it, and allow null where it can be absent";
        report.advise("optional", here, format!("not `required`: {}", optional.join(", ")), help);
    }
    let rest = keywords.get("additionalProperties").or(keywords.get("unevaluatedProperties"));
    if rest.is_none_or(|rest| *rest == true) {
        let message =
            "`additionalProperties` is open, so a misspelt or invented property passes the schema".to_owned();
        report.advise(
            "open",
            here,
            message,
            r#"add "additionalProperties": false (in Pydantic, extra="forbid")"#,
        );
    }
}
