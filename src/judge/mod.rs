//! Turns a reply and its case into a verdict. No I/O.

mod arrays;
mod compare;
mod evaluate;
mod functions;
mod located;
mod repair;
mod rules;
mod verdict;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

pub use self::compare::absence;
use self::compare::{Comparer, Mismatch};
pub use self::located::Located;
pub use self::repair::repair;
use self::rules::Rules;
pub use self::verdict::{Difference, Explanation, FaultKind, FieldFault, Verdict};
use crate::error::Result;
use crate::json::{self, SyntaxError, excerpt};
pub use crate::suite::Field;
use crate::suite::{Case, Layout, MAX_REGEX_STEPS, Suite, compile, main_answer};

/// The longest reply that is judged.
pub const MAX_REPLY_BYTES: usize = 16 << 20;
/// Schemas past this many are compiled for each reply, so that one for every case cannot fill memory.
const KEPT_VALIDATORS: usize = 4096;
/// The most schema errors put into words for one reply.
const MAX_PROBLEMS: usize = 10;

pub struct Judge<'s> {
    suite: &'s Suite,
    layout: Layout,
    rules: Rules<'s>,
    validators: Vec<OnceLock<Result<Validator>>>,
}

impl<'s> Judge<'s> {
    pub fn new(suite: &'s Suite) -> Result<Self> {
        let validators = suite.schemas.iter().take(KEPT_VALIDATORS).map(|_| OnceLock::new()).collect();
        Ok(Self { suite, layout: Layout::of(suite), rules: Rules::new(&suite.judging.rules)?, validators })
    }

    /// Asks the four questions of a reply to the case at this index.
    pub fn judge(&self, case: usize, text: &str) -> Verdict {
        match parse(text) {
            Ok(answer) => self.judge_value(case, answer),
            Err(error) => {
                Verdict { unjudged: error.over_limit.then_some(error.message), ..Verdict::default() }
            }
        }
    }

    fn judge_value(&self, index: usize, mut answer: Value) -> Verdict {
        let case = &self.suite.cases[index];
        let mut verdict = Verdict { syntax: true, ..Verdict::default() };
        match self.fits_schema(case, &answer) {
            Ok(fits) => verdict.schema = Some(fits),
            Err(limit) => verdict.unjudged = Some(limit),
        }
        if verdict.schema != Some(true) {
            return verdict;
        }
        self.fill_defaults(case, &mut answer);
        match self.rules.broken(Located::root(&self.layout, &answer), case, true) {
            Ok(broken) => verdict.rules = Some(broken.is_empty()),
            Err(limit) => verdict.unjudged = Some(limit),
        }
        verdict.review = self.has_review_flag().then(|| self.review_flag(&answer) == Some(true));
        if let Some(key) = self.key(case) {
            match self.comparer(case, false).compare(&key, &answer) {
                Ok(mismatches) => {
                    verdict.semantic = Some(mismatches.is_empty());
                    verdict.critical = self.has_critical().then(|| !mismatches.iter().any(|m| m.critical));
                    verdict.faults = self.faults(index, &mismatches);
                }
                Err(limit) => verdict.unjudged = Some(limit),
            }
        }
        verdict
    }

    /// The verdict's reasons. Differences are given for any reply that parses.
    pub fn explain(&self, case: usize, text: &str) -> Explanation {
        let case = &self.suite.cases[case];
        let (mut explanation, answer) = self.explain_without_key(case, text);
        if let Some((key, answer)) = self.key(case).zip(answer) {
            let mismatches = self.comparer(case, true).compare(&key, &answer).unwrap_or_default();
            explanation.differences.extend(mismatches.into_iter().map(|mismatch| Difference {
                path: mismatch.path,
                field: mismatch.field,
                kind: mismatch.kind,
                expected: mismatch.expected.map(main_answer),
                actual: mismatch.actual.cloned(),
            }));
        }
        explanation
    }

    /// What a production caller could hold against the reply. It never uses the answer key.
    pub fn caller_error(&self, case: usize, text: &str) -> Option<String> {
        let (explanation, _) = self.explain_without_key(&self.suite.cases[case], text);
        (!explanation.problems.is_empty()).then(|| explanation.problems.join("; "))
    }

    /// Whether the reply holds no JSON and has one of the suite's phrases.
    pub fn is_refusal(&self, text: &str) -> bool {
        if text.contains('{') || json::parse(repair(text)).is_ok() {
            return false;
        }
        let plain = |text: &str| text.to_lowercase().replace('’', "'");
        let text = plain(text);
        self.suite.judging.refusals.iter().any(|phrase| text.contains(&plain(phrase)))
    }

    /// Every field that a fault can name.
    pub fn fields(&self) -> &[Field] {
        self.layout.fields()
    }

    /// The fields that this case is judged on.
    pub fn fields_of(&self, case: usize) -> &[usize] {
        self.layout.fields_of(case)
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn has_rules(&self) -> bool {
        !self.suite.judging.rules.is_empty()
    }

    pub fn has_critical(&self) -> bool {
        self.layout.root().holds_critical
    }

    pub fn has_review_flag(&self) -> bool {
        self.suite.judging.review_flag.is_some()
    }

    /// Whether the case's key asks for review, if it says.
    pub fn needs_review(&self, case: usize) -> Option<bool> {
        let case = &self.suite.cases[case];
        let key = self.key(case).filter(|_| self.has_review_flag())?;
        let flag = if case.has_alternatives() {
            self.review_flag(&main_answer(&key))
        } else {
            self.review_flag(&key)
        };
        flag.or((!self.suite.judging.partial_keys).then_some(false))
    }

    /// The compiled schema of a case.
    pub fn validator(&self, case: &Case) -> Result<Cow<'_, Validator>> {
        let build = || compile(self.suite.schema(case), self.suite.judging.assert_formats);
        match self.validators.get(case.schema) {
            Some(kept) => kept.get_or_init(build).as_ref().map(Cow::Borrowed).map_err(Clone::clone),
            None => build().map(Cow::Owned),
        }
    }

    /// The rules that an answer breaks, in words. Only a `whole` one is held to rules across fields.
    pub fn broken_rules(&self, case: &Case, answer: &Value, whole: bool) -> Vec<String> {
        let mut answer = Cow::Borrowed(answer);
        if self.suite.judging.use_defaults && self.has_rules() {
            self.fill_defaults(case, answer.to_mut());
        }
        self.rules
            .broken(Located::root(&self.layout, &answer), case, whole)
            .unwrap_or_else(|limit| vec![limit])
    }

    fn fits_schema(&self, case: &Case, answer: &Value) -> Result<bool, String> {
        let validator = self.validator(case).map_err(|error| error.message)?;
        if validator.is_valid(answer) {
            return Ok(true);
        }
        let gave_up = |error: ValidationError<'_>| {
            matches!(error.kind(), ValidationErrorKind::BacktrackLimitExceeded { .. })
        };
        if self.suite.schemas[case.schema].can_list_errors(answer)
            && validator.validate(answer).is_err_and(gave_up)
            && validator.iter_errors(answer).all(gave_up)
        {
            return Err(format!("a `pattern` needed more than the limit of {MAX_REGEX_STEPS} steps"));
        }
        Ok(false)
    }

    fn explain_without_key(&self, case: &Case, text: &str) -> (Explanation, Option<Value>) {
        let mut explanation = Explanation::default();
        let mut answer = match parse(text) {
            Ok(answer) => answer,
            Err(error) => {
                explanation.problems.push(format!("not JSON: {error}"));
                return (explanation, None);
            }
        };
        match self.validator(case) {
            Ok(validator) if validator.is_valid(&answer) => {}
            Ok(_) if !self.suite.schemas[case.schema].can_list_errors(&answer) => {
                explanation
                    .problems
                    .push("$ fails `anyOf`: no branch fits, and there are too many to say why".to_owned());
                explanation.failed_keywords.push("anyOf".to_owned());
            }
            Ok(validator) => validator.iter_errors(&answer).take(MAX_PROBLEMS).for_each(|error| {
                explanation.problems.push(schema_problem(&error));
                let keyword = error.kind().keyword();
                if !explanation.failed_keywords.iter().any(|known| known == keyword) {
                    explanation.failed_keywords.push(keyword.to_owned());
                }
            }),
            Err(error) => explanation.problems.push(error.message),
        }
        self.fill_defaults(case, &mut answer);
        if explanation.problems.is_empty() {
            explanation.problems = self.broken_rules(case, &answer, true);
        }
        (explanation, Some(answer))
    }

    fn fill_defaults(&self, case: &Case, answer: &mut Value) {
        if self.suite.judging.use_defaults {
            self.suite.shape(case).fill_defaults(answer);
        }
    }

    /// What a partial key leaves out is not judged, so it takes no default.
    fn key<'c>(&self, case: &'c Case) -> Option<Cow<'c, Value>> {
        let mut key = Cow::Borrowed(case.acceptable()?);
        let judging = &self.suite.judging;
        if judging.use_defaults && !judging.partial_keys && self.suite.shape(case).has_defaults() {
            self.fill_defaults(case, key.to_mut());
        }
        Some(key)
    }

    fn review_flag(&self, answer: &Value) -> Option<bool> {
        let path = self.suite.judging.review_flag.as_ref()?;
        Located::root(&self.layout, answer).select(&path.0).first()?.value.as_bool()
    }

    fn comparer(&self, case: &Case, with_paths: bool) -> Comparer<'_> {
        let partial = self.suite.judging.partial_keys;
        Comparer { layout: &self.layout, partial, has_alternatives: case.has_alternatives(), with_paths }
    }

    /// A field is right only when nothing in it, and nothing that holds it, is wrong or missing.
    fn faults(&self, case: usize, mismatches: &[Mismatch<'_>]) -> Vec<FieldFault> {
        if mismatches.is_empty() {
            return Vec::new();
        }
        let fault = |field, kind, inherited| FieldFault { field, kind, inherited };
        let mut faults: Vec<_> = mismatches.iter().map(|m| fault(m.field, m.kind, false)).collect();
        faults.sort_unstable();
        faults.dedup();
        let fields = self.fields();
        let around =
            |field: usize| std::iter::successors(fields[field].parent, |&outer| fields[outer].parent);
        let holders: BTreeSet<usize> = faults.iter().flat_map(|fault| around(fault.field)).collect();
        let whole: BTreeMap<usize, FaultKind> =
            mismatches.iter().filter(|m| m.whole).map(|m| (m.field, m.kind)).collect();
        let own = faults.len();
        for &field in self.fields_of(case) {
            if faults[..own].binary_search_by_key(&field, |fault| fault.field).is_err() {
                let from_outside = around(field).find_map(|outer| whole.get(&outer).copied());
                let kind = from_outside.or(holders.contains(&field).then_some(FaultKind::Wrong));
                faults.extend(kind.map(|kind| fault(field, kind, true)));
            }
        }
        faults
    }
}

fn parse(text: &str) -> Result<Value, SyntaxError> {
    if text.len() > MAX_REPLY_BYTES {
        let message = format!("the reply is over the limit of {} MiB", MAX_REPLY_BYTES >> 20);
        return Err(SyntaxError { message, line: 1, column: 1, over_limit: true });
    }
    json::parse(text)
}

/// A schema error in words, with its keyword and place.
pub fn schema_problem(error: &ValidationError<'_>) -> String {
    let mut place = "$".to_owned();
    for step in error.instance_path().as_str().split('/').skip(1) {
        place += &match step.parse::<usize>() {
            Ok(index) => format!("[{index}]"),
            Err(_) => crate::suite::property_step(&step.replace("~1", "/").replace("~0", "~")),
        };
    }
    let shown = excerpt(&error.instance().to_string(), 60);
    format!(
        "{place} fails `{}`: {}",
        error.kind().keyword(),
        excerpt(&error.masked_with(shown).to_string(), 300)
    )
}
