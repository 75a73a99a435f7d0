//! Applies a suite's `[[rules]]` to a schema-valid answer.

use std::cmp::Ordering;

use serde_json::Value;

use super::Located;
use super::compare::absence;
use super::evaluate::{Failure, holds};
use crate::error::{Error, Result};
use crate::json::excerpt;
use crate::suite::{Case, Literal, Measure, Rule, read_number};

struct Limit<'s> {
    written: &'s str,
    measure: Measure,
    /// How a value that breaks the limit compares with it.
    beyond: Ordering,
}

pub(super) struct Rules<'s>(Vec<(&'s Rule, Vec<Limit<'s>>)>);

impl<'s> Rules<'s> {
    pub fn new(rules: &'s [Rule]) -> Result<Self> {
        let limit = |(Literal(written), beyond): (&'s Literal, Ordering)| {
            let measure = Measure::read(written)
                .ok_or_else(|| Error::input(format!("the limit {written:?} is not a number or a date")))?;
            Ok(Limit { written, measure, beyond })
        };
        let compile = |rule: &'s Rule| {
            let given =
                [rule.min.as_ref().zip(Some(Ordering::Less)), rule.max.as_ref().zip(Some(Ordering::Greater))];
            Ok((rule, given.into_iter().flatten().map(limit).collect::<Result<_>>()?))
        };
        rules.iter().map(compile).collect::<Result<_>>().map(Self)
    }

    /// Each broken rule in words, or the limit of ours that was hit. A rule passes over a null or omitted value.
    pub fn broken(&self, answer: Located<'_>, case: &Case, whole: bool) -> Result<Vec<String>, String> {
        let mut broken = Vec::new();
        for (rule, limits) in &self.0 {
            for subject in answer.select(&rule.path.0).into_iter().filter(|subject| !subject.value.is_null())
            {
                let mut reason = outside(subject, limits);
                if let (None, Some(expr), true) = (&reason, &rule.expr, whole) {
                    reason = match holds(&expr.term, answer, subject, case) {
                        Ok(true) => None,
                        Ok(false) => Some(format!("`{}` is false", expr.source.trim())),
                        Err(Failure::Meaningless(why)) => Some(why),
                        Err(Failure::TooMuchWork) => {
                            return Err(format!(
                                "the rule `{}` needs more work than the limit allows",
                                rule.name
                            ));
                        }
                    };
                }
                if let Some(reason) = reason {
                    broken.push(format!("{} breaks the rule `{}`: {reason}", rule.path, rule.name));
                    break;
                }
            }
        }
        Ok(broken)
    }
}

fn outside(subject: Located<'_>, limits: &[Limit<'_>]) -> Option<String> {
    let parts = subject.node.and_then(|node| node.comparison.quantity_parts());
    let amount = parts.map_or(Some(subject.value), |(amount, _)| subject.value.get(amount));
    if limits.is_empty() || absence(amount).is_some() {
        return None;
    }
    let measure = subject.measure().or_else(|| match subject.value {
        Value::String(text) => Measure::read(text),
        other => read_number(other).map(Measure::number),
    });
    limits.iter().find_map(|limit| {
        let relation = match measure.as_ref().and_then(|measure| measure.order(&limit.measure)) {
            Some(order) if order != limit.beyond => return None,
            Some(Ordering::Less) => "is below the minimum of",
            Some(_) => "is above the maximum of",
            None => "cannot be compared with",
        };
        Some(format!("{} {relation} {}", excerpt(&subject.value.to_string(), 60), limit.written))
    })
}
