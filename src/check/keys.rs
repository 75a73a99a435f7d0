//! Holds every answer key, and every example, to the suite's own schema and rules.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Failed;
use serde_json::Value;

use super::cases::place;
use super::{Report, table_place};
use crate::json::excerpt;
use crate::judge::{Judge, Located, schema_problem};
use crate::suite::{Case, Comparator, Shape, Suite, alternatives, compile, main_answer};

/// Returns the cases whose keys are sound.
pub(super) fn check(suite: &Suite, judge: &Judge<'_>, report: &mut Report) -> Vec<usize> {
    examples(suite, judge, report);
    let mut sound = Vec::new();
    for (index, case) in suite.cases.iter().enumerate() {
        let Some(key) = case.key() else { continue };
        let others =
            case.acceptable().filter(|_| case.has_alternatives()).map(other_answers).unwrap_or_default();
        let problem = std::iter::once(key).chain(&others).find_map(|key| problem(suite, judge, case, key));
        match problem {
            Some((problem, help)) => {
                report.fault(
                    "key",
                    &place(suite, case),
                    format!("the answer key of `{}` {problem}", case.id),
                    help,
                );
            }
            None if judge.fields_of(index).is_empty()
                && (suite.judging.partial_keys || *key != serde_json::json!({})) =>
            {
                let message = format!("no field of `{}` is judged, so any valid answer would pass", case.id);
                report.fault(
                    "nothing",
                    &place(suite, case),
                    message,
                    "give its key a field that is not ignored, or remove `expected`",
                );
            }
            None => sound.push(index),
        }
    }
    sound
}

/// The answers that differ from the main one by one choice among alternatives.
pub(super) fn other_answers(key: &Value) -> Vec<Value> {
    fn with<I: serde_json::value::Index + Copy>(key: &Value, at: I) -> impl Iterator<Item = Value> {
        other_answers(&key[at]).into_iter().map(move |other| {
            let mut answer = main_answer(key);
            answer[at] = other;
            answer
        })
    }
    match (alternatives(key), key) {
        (Some(options), _) => {
            options[1..].iter().map(main_answer).chain(options.iter().flat_map(other_answers)).collect()
        }
        (_, Value::Object(members)) => members.keys().flat_map(|name| with(key, name)).collect(),
        (_, Value::Array(items)) => (0..items.len()).flat_map(|index| with(key, index)).collect(),
        _ => Vec::new(),
    }
}

/// Whether an error says only that a partial key leaves something out.
fn is_omission(error: &ValidationError<'_>) -> bool {
    match error.kind() {
        Failed::Required { .. } | Failed::MinProperties { .. } | Failed::OneOfMultipleValid { .. } => true,
        Failed::AnyOf { context } | Failed::OneOfNotValid { context } => {
            context.iter().any(|branch| branch.iter().all(is_omission))
        }
        _ => false,
    }
}

fn is_complete(key: &Value, shape: Shape<'_>) -> bool {
    match key {
        Value::Object(members) => shape
            .properties()
            .all(|(name, inner)| members.get(name).is_some_and(|member| is_complete(member, inner))),
        Value::Array(items) => items.iter().all(|item| is_complete(item, shape.items())),
        _ => true,
    }
}

fn problem(suite: &Suite, judge: &Judge<'_>, case: &Case, key: &Value) -> Option<(String, &'static str)> {
    let partial = suite.judging.partial_keys;
    let validator = judge.validator(case).ok()?;
    let valid = validator.is_valid(key);
    if !valid && !suite.schemas[case.schema].can_list_errors(key) {
        return (!partial)
            .then(|| ("fits no branch of the schema".to_owned(), "correct the key or the schema"));
    }
    if !valid && let Some(error) = validator.iter_errors(key).find(|error| !(partial && is_omission(error))) {
        let help = match () {
            _ if key.is_null() => "leave `expected` out for a case that has no key",
            _ if is_omission(&error) => {
                "complete the key, or set partial_keys = true to judge only what it gives"
            }
            _ => "correct the key or the schema: as it is, no answer can be right",
        };
        return Some((format!("does not fit the schema: {}", schema_problem(&error)), help));
    }
    let whole = !partial || is_complete(key, suite.shape(case));
    if let Some(broken) = judge.broken_rules(case, key, whole).pop() {
        return Some((format!("is against the rules: {broken}"), "correct the key or the rule"));
    }
    let measured = |kind| !matches!(kind, Comparator::Exact | Comparator::Text | Comparator::Ignore);
    for spec in suite.judging.fields.iter().filter(|spec| spec.compare.is_some_and(measured)) {
        for located in Located::root(judge.layout(), key).select(&spec.path.0) {
            if let (Some(text), Some(node)) = (located.value.as_str(), located.node)
                && measured(node.comparison.kind)
                && !text.is_empty()
                && located.measure().is_none()
            {
                let problem = format!(
                    "has {:?} at {}, which `{}` cannot read",
                    excerpt(text, 60),
                    spec.path,
                    node.comparison.kind
                );
                return Some((
                    problem,
                    "correct the key, or declare its spelling in the field's `formats` or `units`",
                ));
            }
        }
    }
    None
}

/// An example is held to the suite's own schema, where it has one.
fn examples(suite: &Suite, judge: &Judge<'_>, report: &mut Report) {
    let Some(case) = suite.cases.iter().find(|case| case.schema == 0) else { return };
    if suite.examples.is_empty() || (suite.origin.schema_file.is_none() && suite.schemas.len() > 1) {
        return;
    }
    let Ok(validator) = compile(suite.schema(case), suite.judging.assert_formats) else { return };
    for (index, example) in suite.examples.iter().enumerate() {
        let mut stand_in = case.clone();
        stand_in.vars.clone_from(&example.vars);
        // Without the variables, a rule across fields may have nothing to go on.
        let whole = case.vars.keys().all(|name| example.vars.contains_key(name));
        let invalid = validator.validate(&example.output).err().map(|error| schema_problem(&error));
        if let Some(problem) = invalid.or_else(|| judge.broken_rules(&stand_in, &example.output, whole).pop())
        {
            let here = table_place(suite, &suite.origin.example_lines, index);
            let help = "correct its `output`; for a null, write the output as JSON in a string";
            report.fault(
                "example output",
                &here,
                format!("the example teaches a rejected answer: {problem}"),
                help,
            );
        }
    }
}
