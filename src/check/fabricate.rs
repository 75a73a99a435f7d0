//! Tests the judge with answers made from the keys. Each must pass, or fail at the intended stage.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::Report;
use super::cases::place;
use super::keys::other_answers;
use super::rewrite::{equivalents, wrong_type, wrong_values};
use crate::json::excerpt;
use crate::judge::{Judge, Located, Verdict};
use crate::suite::{Node, Shape, Suite};

/// About how many cases are tried, besides those that bring a field no other has.
const SAMPLE: usize = 200;
/// The most cases that are tried, whatever fields are left, and the most bytes of answers made from them.
const MOST: usize = 2000;
const MAX_BYTES: usize = 2 << 20;

/// One place of a key.
struct Site<'a> {
    pointer: String,
    value: &'a Value,
    node: &'a Node,
    shape: Shape<'a>,
    required: bool,
}

/// Lists the places of a key, with the first element standing for each array.
fn sites<'a>(
    located: Located<'a>,
    shape: Shape<'a>,
    pointer: String,
    required: bool,
    found: &mut Vec<Site<'a>>,
) {
    let Some(node) = located.node else { return };
    for (name, member) in located.members() {
        let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
        sites(member, shape.property(name), pointer, shape.requires(name), found);
    }
    if let Some(first) = located.elements().next() {
        sites(first, shape.items(), format!("{pointer}/0"), false, found);
    }
    found.push(Site { pointer, value: located.value, node, shape, required });
}

/// The answer with one value replaced or, where that is a property, omitted.
fn edited(answer: &Value, pointer: &str, value: Option<Value>) -> Option<Value> {
    let mut answer = answer.clone();
    match value {
        Some(value) => *answer.pointer_mut(pointer)? = value,
        None => {
            let (owner, name) = pointer.rsplit_once('/')?;
            answer
                .pointer_mut(owner)?
                .as_object_mut()?
                .shift_remove(&name.replace("~1", "/").replace("~0", "~"));
        }
    }
    Some(answer)
}

/// What became of the valid but wrong answers for one field.
#[derive(Default)]
struct Outcome {
    /// In how many cases one was caught.
    caught: usize,
    /// The cases in which all were judged right, each with one of the changes.
    passed: Vec<(usize, String)>,
}

struct Tester<'a> {
    suite: &'a Suite,
    judge: &'a Judge<'a>,
    report: &'a mut Report,
    outcomes: BTreeMap<usize, Outcome>,
    /// The bytes judged so far, with each pair of unordered elements counted as one more.
    bytes: usize,
}

pub(super) fn check<'a>(suite: &'a Suite, judge: &'a Judge<'a>, sound: &[usize], report: &'a mut Report) {
    let mut tester = Tester { suite, judge, report, outcomes: BTreeMap::new(), bytes: 0 };
    let (stride, mut covered) = (sound.len().div_ceil(SAMPLE), HashSet::new());
    let chosen = sound.iter().enumerate().filter(|&(position, &case)| {
        let new_fields = judge.fields_of(case).iter().filter(|&&field| covered.insert(field)).count();
        new_fields > 0 || position % stride == 0
    });
    for (_, &case) in chosen.take(MOST) {
        if tester.bytes < MAX_BYTES {
            tester.case(case);
        }
    }

    for (field, outcome) in tester.outcomes {
        // A fair tolerance may still cover the few keys that are near zero.
        if outcome.passed.len() > outcome.caught {
            let (case, change) = &outcome.passed[0];
            let (path, case) = (&judge.fields()[field].path, &suite.cases[*case]);
            let message = format!("a wrong answer passes at {path}: in `{}`, {change}", case.id);
            tester.report.fault(
                "lenient",
                &place(suite, case),
                message,
                r#"tighten that field's comparator, or set compare = "ignore""#,
            );
        }
    }
}

impl Tester<'_> {
    fn verdict(&mut self, case: usize, answer: &Value) -> Verdict {
        let text = answer.to_string();
        self.report.fabricated += 1;
        self.bytes += text.len();
        self.judge.judge(case, &text)
    }

    fn misjudged(&mut self, case: usize, what: &str, answer: &Value, verdict: &Verdict) {
        let case = &self.suite.cases[case];
        let message = format!("for `{}`, {what}: {}", case.id, excerpt(&answer.to_string(), 200));
        let help =
            verdict.unjudged.as_deref().unwrap_or("look at the schema and the [[fields]] for that place");
        self.report.fault("misjudged", &place(self.suite, case), message, help);
    }

    fn case(&mut self, index: usize) {
        let case = &self.suite.cases[index];
        let (Some(key), Some(acceptable)) = (case.key(), case.acceptable()) else { return };
        let (shape, partial) = (self.suite.shape(case), self.suite.judging.partial_keys);
        let completed = |mut answer: Value| {
            if partial {
                shape.complete(&mut answer);
            }
            answer
        };
        let right = completed(key.clone());
        let others: Vec<_> = other_answers(acceptable).into_iter().map(completed).collect();
        for answer in std::iter::once(&right).chain(&others) {
            let verdict = self.verdict(index, answer);
            // What was made up to complete a partial key may not fit, and then nothing can be built on it.
            if partial && verdict.schema == Some(false) {
                return;
            }
            if verdict.semantic != Some(true) {
                return self.misjudged(index, "the key itself is not judged right", answer, &verdict);
            }
        }
        let mut found = Vec::new();
        sites(Located::root(self.judge.layout(), key), shape, String::new(), false, &mut found);
        let unordered =
            found.iter().filter(|site| site.node.unordered).filter_map(|site| site.value.as_array());
        let pairs: usize = unordered.map(|items| items.len().pow(2)).sum();
        for site in found.iter().filter(|site| !site.node.is_ignored()) {
            let before = self.report.fabricated;
            if self.bytes >= MAX_BYTES {
                return;
            }
            self.equivalent(index, &right, site);
            self.invalid(index, &right, site);
            self.wrong(index, &right, site, &others);
            self.bytes += pairs * (self.report.fabricated - before);
        }
    }

    fn equivalent(&mut self, case: usize, right: &Value, site: &Site<'_>) {
        // An omitted property would take its default, which is another value.
        let takes_default = self.suite.judging.use_defaults && site.shape.default().is_some();
        let value = right.pointer(&site.pointer).unwrap_or(site.value);
        let rewrites =
            equivalents(value, site.node).into_iter().filter(|other| other.is_some() || !takes_default);
        for answer in rewrites.filter_map(|other| edited(right, &site.pointer, other)) {
            let verdict = self.verdict(case, &answer);
            if verdict.semantic == Some(false) {
                self.misjudged(case, "an equivalent answer is judged wrong", &answer, &verdict);
            }
        }
    }

    fn invalid(&mut self, case: usize, right: &Value, site: &Site<'_>) {
        if let Some(answer) = site.required.then(|| edited(right, &site.pointer, None)).flatten() {
            let verdict = self.verdict(case, &answer);
            if verdict.schema != Some(false) {
                self.misjudged(
                    case,
                    "an answer without a required property passes the schema",
                    &answer,
                    &verdict,
                );
            }
        }
        if let Some(answer) =
            wrong_type(site.shape).and_then(|other| edited(right, &site.pointer, Some(other)))
        {
            // A branch of the schema that names no type lets this through, to be caught as wrong.
            let verdict = self.verdict(case, &answer);
            if verdict.semantic == Some(true)
                && answer != *right
                && !self.suite.cases[case].has_alternatives()
            {
                self.misjudged(case, "an answer with a wrong type passes", &answer, &verdict);
            }
        }
    }

    fn wrong(&mut self, case: usize, right: &Value, site: &Site<'_>, others: &[Value]) {
        let mut passed = None;
        for other in wrong_values(site.value, site.node, site.shape) {
            let is_blank = |value: &Value| {
                crate::judge::absence(Some(value)).is_some_and(|way| site.node.absent.contains(&way))
            };
            let is_listed = others.iter().any(|answer| answer.pointer(&site.pointer) == Some(&other));
            let change =
                format!("{} for {}", excerpt(&other.to_string(), 60), excerpt(&site.value.to_string(), 60));
            if is_listed || (is_blank(site.value) && is_blank(&other)) {
                continue;
            }
            let Some(answer) = edited(right, &site.pointer, Some(other)) else { continue };
            match self.verdict(case, &answer).semantic {
                Some(false) => return self.outcomes.entry(site.node.field).or_default().caught += 1,
                Some(true) => drop(passed.get_or_insert((case, change))),
                None => {}
            }
        }
        self.outcomes.entry(site.node.field).or_default().passed.extend(passed);
    }
}
