//! Other values to put at one place of an answer: some that mean the same, and some that do not.

use chrono::{DateTime, Days, FixedOffset, NaiveDate};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::json;
use crate::suite::{Absence, Comparator, Exact, Fold, Kind, Node, Shape, read_number};

/// The number, as a string where the value it replaces is one.
fn spelt_like(like: &Value, number: &Exact) -> Option<Value> {
    let text = number.to_decimal()?;
    if like.is_string() { Some(text.into()) } else { json::parse(&text).ok() }
}

/// Values that the suite declares equal to this one. `None` omits it.
pub(super) fn equivalents(value: &Value, node: &Node) -> Vec<Option<Value>> {
    let comparison = &node.comparison;
    let folds = |fold| comparison.spec.fold.contains(&fold);
    let mut found = Vec::new();
    match (value, comparison.kind) {
        (_, Comparator::Number) if let Some(number) = read_number(value) => {
            let edge = number.plus(&comparison.allowance(&number));
            found.extend(spelt_like(value, &edge).into_iter().chain(spelt_like(&"".into(), &number)));
        }
        (Value::Number(number), _) => found.extend(json::parse(&format!("{number}e0"))),
        (Value::String(text), Comparator::Text) => {
            found.push(text.nfd().collect::<String>().into());
            found.extend(folds(Fold::Case).then(|| text.to_uppercase().into()));
            found.extend(folds(Fold::Spaces).then(|| format!(" {text} ").into()));
            found.extend(folds(Fold::Punctuation).then(|| format!("{text}.").into()));
        }
        (Value::String(text), Comparator::Datetime) if let Ok(time) = DateTime::parse_from_rfc3339(text) => {
            found.extend(
                FixedOffset::west_opt(3 * 3600).map(|zone| time.with_timezone(&zone).to_rfc3339().into()),
            );
        }
        (Value::Array(items), _) if node.unordered => found.push(items.iter().rev().cloned().collect()),
        (Value::Object(members), _) => {
            found.push(members.iter().rev().map(|(name, member)| (name.clone(), member.clone())).collect());
            if let Some(((amount, unit), measure)) =
                comparison.quantity_parts().zip(comparison.measure(value))
            {
                found.extend(comparison.units.iter().filter_map(|(name, size)| {
                    let mut converted = value.clone();
                    converted[amount] = spelt_like(&value[amount], &measure.amount.over(size)?)?;
                    converted[unit] = name.as_str().into();
                    Some(converted)
                }));
            }
        }
        _ => {}
    }
    let mut found: Vec<_> = found.into_iter().map(Some).collect();
    if value.is_null() && node.absent.contains(&Absence::Null) {
        found.extend(node.absent.contains(&Absence::Omitted).then_some(None));
        found.extend(node.absent.contains(&Absence::Empty).then(|| Some("".into())));
    }
    found
}

/// Plainly other values, the furthest first. None is much further than double, or a year, so a
/// tolerance that takes them all is no test.
pub(super) fn wrong_values(value: &Value, node: &Node, shape: Shape<'_>) -> Vec<Value> {
    let mut found = shape.choices().to_vec();
    match value {
        Value::Null => found.push(shape.sample()),
        Value::Bool(flag) => found.push((!flag).into()),
        Value::Number(_) => found.extend(other_numbers(value)),
        Value::String(_) if node.comparison.kind == Comparator::Number => found.extend(other_numbers(value)),
        Value::String(text) => found.extend(other_texts(text).into_iter().map(Value::from)),
        Value::Array(items) => {
            found.extend(items.split_last().map(|(_, rest)| Value::from(rest)));
            found.push(
                [items.clone(), vec![items.first().cloned().unwrap_or_else(|| shape.items().sample())]]
                    .concat()
                    .into(),
            );
        }
        Value::Object(_) => found.push(Value::Null),
    }
    found.retain(|other| other != value);
    found
}

fn other_numbers(value: &Value) -> Vec<Value> {
    let Some(number) = read_number(value) else { return Vec::new() };
    let scaled = [(2, 1), (1, 2)].map(|(top, bottom)| number.times(&Exact::ratio(top, bottom)));
    let others = scaled.into_iter().chain([3, 1, -1].map(|step| number.plus(&step.into())));
    others.filter(|other| *other != number).filter_map(|other| spelt_like(value, &other)).collect()
}

fn other_texts(text: &str) -> Vec<String> {
    if let Some((Ok(date), rest)) =
        text.split_at_checked(10).map(|(date, rest)| (date.parse::<NaiveDate>(), rest))
    {
        let later = [365, 1].into_iter().filter_map(|days| date.checked_add_days(Days::new(days)));
        return later.map(|date| format!("{date}{rest}")).collect();
    }
    // The next character of the same class keeps a code inside its pattern.
    let next = |c: char| match c {
        '9' | 'z' | 'Z' => char::from(c as u8 - 1),
        _ => char::from(c as u8 + 1),
    };
    let changed = |(at, c): (usize, char)| format!("{}{}{}", &text[..at], next(c), &text[at + 1..]);
    let places = || text.char_indices().filter(|(_, c)| c.is_ascii_alphanumeric());
    let digit = places().rfind(|(_, c)| c.is_ascii_digit());
    [places().next(), digit].into_iter().flatten().map(changed).chain([format!("{text} other")]).collect()
}

/// A value of a type that the schema does not name here.
pub(super) fn wrong_type(shape: Shape<'_>) -> Option<Value> {
    let values = [Value::from("text"), 7.into(), true.into()];
    values.into_iter().find(|value| shape.is_typed() && !shape.names(Kind::of(value)))
}
