//! Evaluates an `expr` rule on exact numbers, with a bound on its work.

use std::borrow::Cow;

use serde_json::Value;

use super::Located;
use super::functions::{binary, call};
use crate::json::excerpt;
use crate::suite::expression::{Loop, Operator, Term};
use crate::suite::{Case, Exact, Measure, Scale, read_number};

/// The most steps for one rule on one value.
const MAX_STEPS: u64 = 5_000_000;

pub(super) enum Failure {
    /// The expression has no value for this answer, which breaks the rule.
    Meaningless(String),
    TooMuchWork,
}

pub(super) type Evaluated<T> = Result<T, Failure>;

#[derive(Debug, Clone)]
pub(super) enum Datum<'a> {
    Null,
    Bool(bool),
    Measure(Measure),
    Text(&'a str),
    List(Vec<Datum<'a>>),
    /// An array or an object of the answer.
    Json(Located<'a>),
}

impl<'a> From<Located<'a>> for Datum<'a> {
    fn from(located: Located<'a>) -> Self {
        match located.value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(_) => read_number(located.value).map_or(Self::Null, Self::from),
            Value::String(text) => located.measure().map_or(Self::Text(text), Self::Measure),
            Value::Array(_) | Value::Object(_) => Self::Json(located),
        }
    }
}

impl From<Exact> for Datum<'_> {
    fn from(number: Exact) -> Self {
        Self::Measure(Measure::number(number))
    }
}

impl<'a> Datum<'a> {
    pub fn is_not(&self, wanted: &str) -> Failure {
        let shown = match self {
            Self::Null => "null".to_owned(),
            Self::Bool(flag) => flag.to_string(),
            Self::Measure(Measure { scale: Scale::Number, amount }) => amount.to_string(),
            Self::Measure(_) => "a date or time".to_owned(),
            Self::Text(text) => format!("{text:?}"),
            Self::List(_) => "a list".to_owned(),
            Self::Json(located) => located.value.to_string(),
        };
        Failure::Meaningless(format!("{} is not {wanted}", excerpt(&shown, 60)))
    }

    /// A number, a date or a time, also when it is written as text or as a quantity.
    pub fn as_measure(&self) -> Option<Cow<'_, Measure>> {
        match self {
            Self::Measure(measure) => Some(Cow::Borrowed(measure)),
            Self::Text(text) if !text.contains('/') => Measure::read(text).map(Cow::Owned),
            Self::Json(located) => located.measure().map(Cow::Owned),
            _ => None,
        }
    }

    pub fn number(&self) -> Evaluated<Exact> {
        let number = self.as_measure().filter(|measure| measure.scale == Scale::Number);
        number.map(|number| number.into_owned().amount).ok_or_else(|| self.is_not("a number"))
    }

    pub fn truth(&self) -> Evaluated<bool> {
        if let Self::Bool(flag) = self { Ok(*flag) } else { Err(self.is_not("true or false")) }
    }

    /// A list that is null or omitted is an empty one.
    pub fn list(self) -> Evaluated<Vec<Self>> {
        match self {
            Self::Null => Ok(Vec::new()),
            Self::List(items) => Ok(items),
            Self::Json(located) if located.value.is_array() => {
                Ok(located.elements().map(Self::from).collect())
            }
            other => Err(other.is_not("a list")),
        }
    }

    /// An omitted property is null, and so is a property of null.
    fn member(self, name: &str) -> Evaluated<Self> {
        match self {
            Self::Null => Ok(Self::Null),
            Self::Json(located) if located.value.is_object() => {
                Ok(located.property(name).map_or(Self::Null, Self::from))
            }
            other => Err(other.is_not(&format!("an object with `{name}`"))),
        }
    }

    /// Roughly what it costs to go through this value once.
    fn weight(&self) -> u64 {
        match self {
            Self::Measure(measure) => (measure.amount.bits() / 64).pow(2),
            Self::Text(text) => text.len() as u64 / 256,
            Self::List(items) => items.iter().map(|item| 1 + item.weight()).sum(),
            Self::Json(located) => located.value.as_array().map_or(0, Vec::len) as u64,
            Self::Null | Self::Bool(_) => 0,
        }
    }
}

/// What is left of the work that one rule may do.
pub(super) struct Budget(u64);

impl Budget {
    pub fn spend(&mut self, on: &Datum<'_>) -> Evaluated<()> {
        self.0 = self.0.checked_sub(1 + on.weight()).ok_or(Failure::TooMuchWork)?;
        Ok(())
    }
}

/// Whether the condition is true of `subject`, which is a value in `answer`.
pub(super) fn holds<'a>(
    term: &'a Term,
    answer: Located<'a>,
    subject: Located<'a>,
    case: &'a Case,
) -> Evaluated<bool> {
    Evaluator { answer, subject, case, bound: Vec::new(), budget: Budget(MAX_STEPS) }.value(term)?.truth()
}

struct Evaluator<'a> {
    answer: Located<'a>,
    subject: Located<'a>,
    case: &'a Case,
    /// The variables of the loops that are running.
    bound: Vec<(&'a str, Datum<'a>)>,
    budget: Budget,
}

impl<'a> Evaluator<'a> {
    fn value(&mut self, term: &'a Term) -> Evaluated<Datum<'a>> {
        let datum = match term {
            Term::Null => Datum::Null,
            Term::Bool(flag) => Datum::Bool(*flag),
            Term::Number(number) => number.clone().into(),
            Term::Text(text) => Datum::Text(text),
            Term::List(items) => Datum::List(self.values(items)?),
            Term::Name(name) => self.name(name)?,
            Term::Member(owner, name) if matches!(&**owner, Term::Name(owner) if owner == "vars") => {
                self.case.vars.get(name).map_or(Datum::Null, |value| self.answer.foreign(value).into())
            }
            Term::Member(owner, name) => self.value(owner)?.member(name)?,
            Term::Index(parts) => self.index(parts)?,
            Term::Not(inner) => Datum::Bool(!self.value(inner)?.truth()?),
            Term::Binary(Operator::Or, sides) => self.logic(true, sides)?,
            Term::Binary(Operator::And, sides) => self.logic(false, sides)?,
            Term::Binary(operator, sides) => {
                binary(*operator, self.value(&sides[0])?, self.value(&sides[1])?)?
            }
            Term::Choice(parts) => {
                let branch = if self.value(&parts[0])?.truth()? { 1 } else { 2 };
                self.value(&parts[branch])?
            }
            Term::Call(function, arguments) => call(*function, self.values(arguments)?, &mut self.budget)?,
            Term::Loop(kind, variable, parts) => self.each(*kind, variable, parts)?,
        };
        self.budget.spend(&datum).map(|()| datum)
    }

    fn values(&mut self, terms: &'a [Term]) -> Evaluated<Vec<Datum<'a>>> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn name(&self, name: &str) -> Evaluated<Datum<'a>> {
        match self.bound.iter().rfind(|(variable, _)| *variable == name) {
            Some((_, datum)) => Ok(datum.clone()),
            None if name == "$" => Ok(self.answer.into()),
            None if name == "self" => Ok(self.subject.into()),
            None => Datum::from(self.subject).member(name),
        }
    }

    fn index(&mut self, [owner, index]: &'a [Term; 2]) -> Evaluated<Datum<'a>> {
        let (owner, index) = (self.value(owner)?, self.value(index)?);
        if let Datum::Text(name) = index {
            return owner.member(name);
        }
        let position = index.number()?.to_integer().and_then(|position| usize::try_from(position).ok());
        let items = owner.list()?;
        position
            .and_then(|position| items.into_iter().nth(position))
            .ok_or_else(|| index.is_not("an index of the list"))
    }

    /// As in CEL, a side that decides the result hides a failure of the other, in either order.
    fn logic(&mut self, decisive: bool, [left, right]: &'a [Term; 2]) -> Evaluated<Datum<'a>> {
        let left = self.value(left).and_then(|datum| datum.truth());
        if left.as_ref().is_ok_and(|&left| left == decisive) {
            return Ok(Datum::Bool(decisive));
        }
        let right = self.value(right)?.truth()?;
        if right == decisive { Ok(Datum::Bool(decisive)) } else { left.map(Datum::Bool) }
    }

    fn each(&mut self, kind: Loop, variable: &'a str, [list, body]: &'a [Term; 2]) -> Evaluated<Datum<'a>> {
        let items = self.value(list)?.list()?;
        let count = items.len();
        let mut kept = Vec::new();
        for item in items {
            self.bound.push((variable, item));
            let result = self.value(body);
            let item = self.bound.pop().map(|(_, item)| item);
            match kind {
                Loop::Map => kept.push(result?),
                _ if result?.truth()? => kept.extend(item),
                _ => {}
            }
        }
        Ok(match kind {
            Loop::All => Datum::Bool(kept.len() == count),
            Loop::Exists => Datum::Bool(!kept.is_empty()),
            Loop::ExistsOne => Datum::Bool(kept.len() == 1),
            Loop::Map | Loop::Filter => Datum::List(kept),
        })
    }
}
