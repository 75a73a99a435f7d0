//! The operators and functions of `expr` rules.

use std::cmp::Ordering;

use super::evaluate::{Budget, Datum, Evaluated, Failure};
use crate::suite::expression::{Function, Operator};
use crate::suite::{Exact, Measure, Scale};

/// Two texts are equal only character for character, so that "007" is not "7".
fn equal(left: &Datum<'_>, right: &Datum<'_>) -> bool {
    match (left, right) {
        (Datum::Null, Datum::Null) => true,
        (Datum::Bool(left), Datum::Bool(right)) => left == right,
        (Datum::Text(left), Datum::Text(right)) => left == right,
        (Datum::Null, _) | (_, Datum::Null) => false,
        _ if let Some((left, right)) = left.as_measure().zip(right.as_measure()) => left == right,
        (Datum::Json(left), Datum::Json(right)) if left.value.is_object() && right.value.is_object() => {
            let matched = |(name, member): (_, super::Located<'_>)| {
                right.property(name).is_some_and(|other| equal(&member.into(), &other.into()))
            };
            left.members().count() == right.members().count() && left.members().all(matched)
        }
        _ => match (left.clone().list(), right.clone().list()) {
            (Ok(left), Ok(right)) => {
                left.len() == right.len() && left.iter().zip(&right).all(|(a, b)| equal(a, b))
            }
            _ => false,
        },
    }
}

fn measure(datum: &Datum<'_>) -> Evaluated<Measure> {
    datum.as_measure().map(|measure| measure.into_owned()).ok_or_else(|| datum.is_not("a number or a date"))
}

fn order(left: &Datum<'_>, right: &Datum<'_>) -> Evaluated<Ordering> {
    match (measure(left), measure(right), left, right) {
        (Err(_), Err(_), Datum::Text(left), Datum::Text(right)) => Ok(left.cmp(right)),
        (first, second, ..) => {
            first?.order(&second?).ok_or_else(|| right.is_not("of the same kind as the other side"))
        }
    }
}

/// A date moves by days and a time by seconds, and two of them differ by a number.
fn shift<'a>(operator: Operator, left: &Datum<'_>, right: &Datum<'_>) -> Evaluated<Datum<'a>> {
    let (a, b) = (measure(left)?, measure(right)?);
    let scale = match (operator, a.scale, b.scale) {
        (_, scale, Scale::Number) | (Operator::Plus, Scale::Number, scale) => scale,
        (Operator::Minus, first, second) if first == second => Scale::Number,
        _ => return Err(right.is_not("a number")),
    };
    let amount =
        if operator == Operator::Plus { a.amount.plus(&b.amount) } else { a.amount.minus(&b.amount) };
    Ok(Datum::Measure(Measure { scale, amount }))
}

pub(super) fn binary<'a>(operator: Operator, left: Datum<'a>, right: Datum<'a>) -> Evaluated<Datum<'a>> {
    let quotient =
        || left.number()?.over(&right.number()?).ok_or(Failure::Meaningless("a division by zero".to_owned()));
    Ok(match operator {
        Operator::Or => Datum::Bool(left.truth()? || right.truth()?),
        Operator::And => Datum::Bool(left.truth()? && right.truth()?),
        Operator::Equal => Datum::Bool(equal(&left, &right)),
        Operator::NotEqual => Datum::Bool(!equal(&left, &right)),
        Operator::Less => Datum::Bool(order(&left, &right)?.is_lt()),
        Operator::AtMost => Datum::Bool(order(&left, &right)?.is_le()),
        Operator::Greater => Datum::Bool(order(&left, &right)?.is_gt()),
        Operator::AtLeast => Datum::Bool(order(&left, &right)?.is_ge()),
        Operator::In => Datum::Bool(match (&left, &right) {
            (Datum::Text(name), Datum::Json(owner)) if owner.value.is_object() => {
                owner.property(name).is_some()
            }
            _ => right.list()?.iter().any(|item| equal(&left, item)),
        }),
        Operator::Plus | Operator::Minus => shift(operator, &left, &right)?,
        Operator::Times => left.number()?.times(&right.number()?).into(),
        Operator::Over => quotient()?.into(),
        Operator::Remainder => left.number()?.minus(&quotient()?.truncate().times(&right.number()?)).into(),
    })
}

fn text<'a>(datum: &Datum<'a>) -> Evaluated<&'a str> {
    if let Datum::Text(text) = datum { Ok(text) } else { Err(datum.is_not("text")) }
}

fn size(datum: Datum<'_>) -> Evaluated<usize> {
    match datum {
        Datum::Text(text) => Ok(text.chars().count()),
        Datum::Json(owner) if owner.value.is_object() => Ok(owner.members().count()),
        other => other.list().map(|items| items.len()),
    }
}

fn round(number: &Exact, places: Option<&Datum<'_>>) -> Evaluated<Exact> {
    let Some(places) = places else { return Ok(number.round()) };
    let count = places.number()?.to_integer().filter(|count| (0..=18).contains(count));
    let scale = 10_i64.pow(count.ok_or_else(|| places.is_not("a number of places from 0 to 18"))? as u32);
    Ok(number.times(&scale.into()).round().times(&Exact::ratio(1, scale)))
}

fn extreme<'a>(items: Vec<Datum<'a>>, side: Ordering) -> Evaluated<Datum<'a>> {
    let mut items = items.into_iter();
    let first = items.next().unwrap_or(Datum::Null);
    items.try_fold(first, |best, item| Ok(if order(&item, &best)? == side { item } else { best }))
}

fn unique(items: &[Datum<'_>], budget: &mut Budget) -> Evaluated<bool> {
    for (index, item) in items.iter().enumerate() {
        for earlier in &items[..index] {
            budget.spend(earlier)?;
            if equal(item, earlier) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The date of a time is the one that is written in it, whatever its offset.
fn date(datum: &Datum<'_>) -> Evaluated<Measure> {
    let measure = match datum {
        Datum::Text(text) => text.get(..10).and_then(Measure::read),
        other => other.as_measure().map(|measure| measure.into_owned()),
    };
    measure.filter(|measure| measure.scale == Scale::Date).ok_or_else(|| datum.is_not("a date"))
}

/// The parser has checked the number of arguments.
pub(super) fn call<'a>(
    function: Function,
    mut arguments: Vec<Datum<'a>>,
    budget: &mut Budget,
) -> Evaluated<Datum<'a>> {
    if matches!(function, Function::Min | Function::Max) && arguments.len() > 1 {
        arguments = vec![Datum::List(arguments)];
    }
    let first = arguments.swap_remove(0);
    Ok(match function {
        Function::Size => Exact::from(size(first)? as i64).into(),
        Function::Sum => first.list()?.iter().try_fold(Datum::from(Exact::from(0)), |sum, item| {
            budget.spend(&sum)?;
            Ok(sum.number()?.plus(&item.number()?).into())
        })?,
        Function::Min => extreme(first.list()?, Ordering::Less)?,
        Function::Max => extreme(first.list()?, Ordering::Greater)?,
        Function::Unique => Datum::Bool(unique(&first.list()?, budget)?),
        Function::Has => Datum::Bool(!matches!(first, Datum::Null)),
        Function::Abs => first.number()?.abs().into(),
        Function::Round => round(&first.number()?, arguments.first())?.into(),
        Function::Number => first.number()?.into(),
        Function::Date => Datum::Measure(date(&first)?),
        Function::Timestamp => match measure(&first)? {
            time @ Measure { scale: Scale::Instant | Scale::LocalTime, .. } => Datum::Measure(time),
            _ => return Err(first.is_not("a date and time")),
        },
        Function::StartsWith => Datum::Bool(text(&first)?.starts_with(text(&arguments[0])?)),
        Function::EndsWith => Datum::Bool(text(&first)?.ends_with(text(&arguments[0])?)),
        Function::Contains => Datum::Bool(text(&first)?.contains(text(&arguments[0])?)),
    })
}
