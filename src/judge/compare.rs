//! Finds where an answer differs from its key, under the suite's equivalence.

use serde_json::{Map, Value};

use super::FaultKind;
use crate::suite::{Absence, Layout, Node, alternatives, property_step};

#[derive(Debug)]
pub(super) struct Mismatch<'v> {
    pub field: usize,
    pub kind: FaultKind,
    pub critical: bool,
    /// The value as a whole is at fault, so the fields inside it are too.
    pub whole: bool,
    /// Empty unless paths were asked for.
    pub path: String,
    pub expected: Option<&'v Value>,
    pub actual: Option<&'v Value>,
}

/// The way from the root to a value, put into words only when it is needed.
#[derive(Clone, Copy)]
pub(super) enum Trail<'t> {
    Root,
    Property(&'t Trail<'t>, &'t str),
    Index(&'t Trail<'t>, usize),
}

impl Trail<'_> {
    fn path(self) -> String {
        match self {
            Self::Root => "$".to_owned(),
            Self::Property(parent, name) => parent.path() + &property_step(name),
            Self::Index(parent, index) => format!("{}[{index}]", parent.path()),
        }
    }
}

/// The two values at one place. `None` is an omitted one.
#[derive(Clone, Copy)]
pub(super) struct Pair<'v, 't> {
    pub key: Option<&'v Value>,
    pub answer: Option<&'v Value>,
    pub node: &'t Node,
    pub trail: Trail<'t>,
}

pub(super) type Found<'v> = Vec<Mismatch<'v>>;
/// The error is the limit of ours that was hit.
pub(super) type Compared<T = ()> = Result<T, String>;

#[derive(Clone, Copy)]
pub(super) struct Comparer<'l> {
    pub layout: &'l Layout,
    pub partial: bool,
    pub has_alternatives: bool,
    pub with_paths: bool,
}

/// How a value says "nothing", if it does.
pub fn absence(value: Option<&Value>) -> Option<Absence> {
    match value {
        None => Some(Absence::Omitted),
        Some(Value::Null) => Some(Absence::Null),
        Some(Value::String(text)) if text.is_empty() => Some(Absence::Empty),
        Some(Value::Array(items)) if items.is_empty() => Some(Absence::Empty),
        Some(Value::Object(members)) if members.is_empty() => Some(Absence::Empty),
        Some(_) => None,
    }
}

/// Orders readings of an answer: one critical error is worse than any number of others.
pub(super) fn cost(found: &[Mismatch<'_>]) -> i64 {
    found.iter().map(|mismatch| if mismatch.critical { 1 << 20 } else { 1 }).sum()
}

impl Comparer<'_> {
    pub fn compare<'v>(&self, key: &'v Value, answer: &'v Value) -> Compared<Found<'v>> {
        self.trial(Pair {
            key: Some(key),
            answer: Some(answer),
            node: self.layout.root(),
            trail: Trail::Root,
        })
    }

    pub fn trial<'v>(&self, pair: Pair<'v, '_>) -> Compared<Found<'v>> {
        let mut found = Vec::new();
        self.values(pair, &mut found).map(|()| found)
    }

    pub fn mismatch<'v>(&self, pair: Pair<'v, '_>, kind: FaultKind) -> Mismatch<'v> {
        Mismatch {
            field: pair.node.field,
            kind,
            critical: pair.node.holds_critical,
            whole: true,
            path: if self.with_paths { pair.trail.path() } else { String::new() },
            expected: pair.key,
            actual: pair.answer,
        }
    }

    pub fn values<'v>(&self, pair: Pair<'v, '_>, found: &mut Found<'v>) -> Compared {
        let node = pair.node;
        if node.is_ignored() {
            return Ok(());
        }
        if self.has_alternatives
            && let Some(options) = pair.key.and_then(alternatives)
        {
            let trials = options.iter().map(|option| self.trial(Pair { key: Some(option), ..pair }));
            let closest = trials.collect::<Compared<Vec<_>>>()?.into_iter().min_by_key(|trial| cost(trial));
            found.extend(closest.into_iter().flatten());
            return Ok(());
        }
        let kind = match (pair.key, pair.answer) {
            (Some(Value::Object(key)), Some(Value::Object(answer))) => {
                return self.objects(pair, key, answer, found);
            }
            (Some(Value::Array(key)), Some(Value::Array(answer))) => {
                return self.arrays(pair, key, answer, found);
            }
            (Some(key), Some(answer)) if node.comparison.same(key, answer) => return Ok(()),
            (None, None) => return Ok(()),
            _ => match (absence(pair.key), absence(pair.answer)) {
                (Some(key), Some(answer)) if node.absent.contains(&key) && node.absent.contains(&answer) => {
                    return Ok(());
                }
                (Some(_), None) => FaultKind::Invented,
                (None, Some(_)) => FaultKind::Missed,
                _ => FaultKind::Wrong,
            },
        };
        found.push(self.mismatch(pair, kind));
        Ok(())
    }

    fn objects<'v>(
        &self,
        pair: Pair<'v, '_>,
        key: &'v Map<String, Value>,
        answer: &'v Map<String, Value>,
        found: &mut Found<'v>,
    ) -> Compared {
        let measured = self.quantity(pair, key, answer, found);
        let mut shared = 0;
        let mut member = |name: &str, key, answer| {
            let inner = Pair { key, answer, node: pair.node, trail: Trail::Property(&pair.trail, name) };
            match self.layout.property(pair.node, name) {
                _ if measured.is_some_and(|(amount, unit)| name == amount || name == unit) => Ok(()),
                Some(node) => self.values(Pair { node, ..inner }, found),
                // Neither the schema nor any key has this property, so it counts against its object.
                None => {
                    let extra = self.trial(inner)?.into_iter();
                    found.extend(extra.map(|m| Mismatch { whole: false, critical: pair.node.critical, ..m }));
                    Ok(())
                }
            }
        };
        for (name, expected) in key {
            let actual = crate::json::member(answer, name);
            shared += usize::from(actual.is_some());
            member(name, Some(expected), actual)?;
        }
        if !self.partial && shared < answer.len() {
            for (name, actual) in answer.iter().filter(|(name, _)| !key.contains_key(*name)) {
                member(name, None, Some(actual))?;
            }
        }
        Ok(())
    }

    /// Compares an amount and its unit as one, and returns their names. Where either side cannot be
    /// read as a quantity, they are left to be compared as they are.
    fn quantity<'v, 't>(
        &self,
        pair: Pair<'v, 't>,
        key: &Map<String, Value>,
        answer: &Map<String, Value>,
        found: &mut Found<'v>,
    ) -> Option<(&'t str, &'t str)> {
        let comparison = &pair.node.comparison;
        let (amount, unit) = comparison.quantity_parts()?;
        let actual = comparison.quantity(answer.get(amount)?, answer.get(unit)?)?;
        let options =
            |name| key.get(name).map(|value| alternatives(value).unwrap_or(std::slice::from_ref(value)));
        let (amounts, units) = (options(amount)?, options(unit)?);
        let mut expected = amounts
            .iter()
            .flat_map(|a| units.iter().filter_map(move |u| comparison.quantity(a, u)))
            .peekable();
        expected.peek()?;
        if !expected.any(|expected| comparison.close(&expected, &actual)) {
            let field = self.layout.property(pair.node, amount).unwrap_or(pair.node).field;
            let critical = self.layout.fields()[field].critical;
            found.push(Mismatch { field, critical, whole: false, ..self.mismatch(pair, FaultKind::Wrong) });
        }
        Some((amount, unit))
    }
}
