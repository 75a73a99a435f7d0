//! Finds paths and names in `suite.toml` that match nothing, and so would silently do nothing.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::{Report, table_place};
use crate::error::suggest;
use crate::judge::{Judge, Located};
use crate::suite::expression::{Loop, Term};
use crate::suite::{Exact, FieldPath, FieldSpec, Kind, Shape, Step, Suite, property_step};

/// Units whose sizes are not the suite's to choose, by what they measure.
const KNOWN_UNITS: [&[(&str, i64)]; 4] = [
    &[("mm", 10), ("cm", 100), ("in", 254), ("m", 10_000), ("km", 10_000_000)],
    &[("mg", 1), ("g", 1000), ("kg", 1_000_000)],
    &[("ml", 1), ("cl", 10), ("l", 1000)],
    &[("ms", 1), ("s", 1000), ("min", 60_000), ("h", 3_600_000)],
];

/// The places of a schema that a path leads to.
fn shapes_at<'o>(shape: Shape<'o>, steps: &[Step], seen: &mut HashSet<(usize, usize)>) -> Vec<Shape<'o>> {
    if !shape.is_described() || !seen.insert((shape.id(), steps.len())) {
        return Vec::new();
    }
    let Some((step, rest)) = steps.split_first() else { return vec![shape] };
    let members = || shape.properties().map(|(_, inner)| inner).chain([shape.others()]);
    let next: Vec<_> = match step {
        Step::Property(name) => vec![(shape.property(name), rest)],
        Step::AnyProperty => members().map(|inner| (inner, rest)).collect(),
        Step::Elements => vec![(shape.items(), rest)],
        Step::Descendant(name) => members()
            .chain([shape.items()])
            .map(|inner| (inner, steps))
            .chain([(shape.property(name), rest)])
            .collect(),
    };
    next.into_iter().flat_map(|(inner, steps)| shapes_at(inner, steps, seen)).collect()
}

struct Paths<'a> {
    suite: &'a Suite,
    judge: &'a Judge<'a>,
    report: &'a mut Report,
}

pub(super) fn check<'a>(suite: &'a Suite, judge: &'a Judge<'a>, report: &'a mut Report) {
    let mut paths = Paths { suite, judge, report };
    let judging = &suite.judging;
    for (index, spec) in judging.fields.iter().enumerate() {
        let here = table_place(suite, &suite.origin.field_lines, index);
        paths.field(spec, &here);
        let compared = |other: &FieldSpec| other.path == spec.path && other.compare.is_some();
        if compared(spec) && judging.fields[..index].iter().any(compared) {
            paths.report.fault("twice", &here, format!("{} has two comparators", spec.path), "keep one");
        }
    }
    for (index, rule) in judging.rules.iter().enumerate() {
        let here = table_place(suite, &suite.origin.rule_lines, index);
        if let (true, Some(expr)) = (paths.exists(&rule.path, &here), &rule.expr) {
            paths.names(
                &expr.term,
                &mut vec![("$", Some(Vec::new())), ("self", Some(rule.path.0.clone()))],
                &here,
            );
        }
    }
    if let Some(flag) = &judging.review_flag
        && paths.exists(flag, &suite.origin.file)
        && !paths.may_be(flag, Kind::Boolean)
    {
        let message =
            format!("the review flag {flag} is not a boolean, so nothing would ever be sent to review");
        paths.report.fault("flag", &suite.origin.file, message, "name a property that is true or false");
    }
}

/// The path that each name in an expression stands for, where that is known.
type Scope<'t> = Vec<(&'t str, Option<Vec<Step>>)>;

impl<'a> Paths<'a> {
    fn shapes(&self, steps: &[Step]) -> impl Iterator<Item = Shape<'a>> {
        self.suite.schemas.iter().flat_map(|schema| shapes_at(schema.shape(), steps, &mut HashSet::new()))
    }

    fn key_values(&self, steps: &[Step]) -> impl Iterator<Item = Located<'a>> {
        let keys = self.suite.cases.iter().filter_map(|case| case.key());
        keys.flat_map(|key| Located::root(self.judge.layout(), key).select(steps))
    }

    fn matches(&self, steps: &[Step]) -> bool {
        self.shapes(steps).next().is_some() || self.key_values(steps).next().is_some()
    }

    fn may_be(&self, path: &FieldPath, kind: Kind) -> bool {
        self.shapes(&path.0).any(|shape| shape.names(kind) || !shape.is_typed())
            || self.key_values(&path.0).any(|located| Kind::of(located.value) == kind)
    }

    fn exists(&mut self, path: &FieldPath, here: &str) -> bool {
        if self.matches(&path.0) {
            return true;
        }
        let known = (0..path.0.len()).rfind(|&length| self.matches(&path.0[..length])).unwrap_or(0);
        let owner = FieldPath(path.0[..known].to_vec());
        let names: IndexSet<&str> =
            self.shapes(&owner.0).flat_map(Shape::properties).map(|(name, _)| name).collect();
        let help = match path.0.get(known) {
            Some(Step::Property(name)) if names.is_empty() && self.may_be(&owner, Kind::Array) => {
                format!("{owner} is an array: write {owner}[*]{}", property_step(name))
            }
            Some(Step::Property(name) | Step::Descendant(name)) => suggest(name, names),
            _ => format!("{owner} has no such parts"),
        };
        self.report.fault(
            "path",
            here,
            format!("{path} matches nothing in the schema or the answer keys"),
            help,
        );
        false
    }

    fn field(&mut self, spec: &FieldSpec, here: &str) {
        if !self.exists(&spec.path, here) {
            return;
        }
        if (spec.unordered || spec.match_by.is_some()) && !self.may_be(&spec.path, Kind::Array) {
            let message = format!("{} is not an array, so it has no order to overlook", spec.path);
            return self.report.fault(
                "array",
                here,
                message,
                "give the array's own path, without [*] at the end",
            );
        }
        let inside = |steps: &[Step], name: &String| {
            FieldPath([&spec.path.0, steps, &[Step::Property(name.clone())]].concat())
        };
        let elements: &[Step] = if self.matches(&[&spec.path.0[..], &[Step::Elements]].concat()) {
            &[Step::Elements]
        } else {
            &[]
        };
        for name in [&spec.match_by, &spec.value, &spec.unit].into_iter().flatten() {
            self.exists(&inside(elements, name), here);
        }
        if let Some(unit) = &spec.unit {
            let path = inside(elements, unit);
            let allowed = self.shapes(&path.0).flat_map(Shape::choices).filter_map(|choice| choice.as_str());
            for name in allowed.filter(|name| !spec.units.contains_key(*name)).collect::<IndexSet<_>>() {
                let message = format!("the schema allows the unit `{name}`, which `units` does not convert");
                self.report.advise("unit", here, message, "give its size, unless it equals no other unit");
            }
        }
        for family in KNOWN_UNITS {
            let scale = |&(name, size): &(&'static str, i64)| {
                Some((name, spec.units.get(name)?.exact()?.times(&Exact::ratio(1, size))))
            };
            let scales: Vec<_> = family.iter().filter_map(scale).collect();
            if let Some([(first, _), (second, _)]) = scales.array_windows().find(|[a, b]| a.1 != b.1) {
                let message = format!(
                    "the sizes of `{first}` and `{second}` are not in their true ratio, so wrong answers would pass"
                );
                self.report.fault("ratio", here, message, "give each unit's size in one base unit");
            }
        }
    }

    /// Checks the properties that an expression names, and returns the path that it stands for.
    fn names<'t>(&mut self, term: &'t Term, scope: &mut Scope<'t>, here: &str) -> Option<Vec<Step>> {
        let bound = |scope: &Scope<'_>, name: &str| {
            scope.iter().rfind(|(known, _)| *known == name).map(|(_, path)| path.clone())
        };
        let (owner, name) = match term {
            Term::Name(name) if let Some(path) = bound(scope, name) => return path,
            Term::Name(name) => (bound(scope, "self")??, name),
            Term::Member(owner, name) if matches!(&**owner, Term::Name(owner) if owner == "vars") => {
                if !self.suite.cases.iter().any(|case| case.vars.contains_key(name)) {
                    self.report.fault(
                        "variable",
                        here,
                        format!("no case has the variable `{name}`"),
                        "add it to the cases' `vars`",
                    );
                }
                return None;
            }
            Term::Member(owner, name) => (self.names(owner, scope, here)?, name),
            Term::Loop(kind, variable, parts) => {
                let list = self.names(&parts[0], scope, here);
                scope.push((variable, list.clone().map(|list| [list, vec![Step::Elements]].concat())));
                self.names(&parts[1], scope, here);
                scope.pop();
                return list.filter(|_| *kind == Loop::Filter);
            }
            other => {
                other.operands().iter().for_each(|operand| drop(self.names(operand, scope, here)));
                return None;
            }
        };
        let path = FieldPath([owner, vec![Step::Property(name.clone())]].concat());
        self.exists(&path, here).then_some(path.0)
    }
}
