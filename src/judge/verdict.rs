//! What the judge says about one reply.

use serde::Serialize;
use serde_json::Value;

use crate::spelled_enum;

/// `None` is a question that was not reached, or that does not apply.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    pub syntax: bool,
    pub schema: Option<bool>,
    pub rules: Option<bool>,
    pub semantic: Option<bool>,
    pub critical: Option<bool>,
    pub review: Option<bool>,
    pub faults: Vec<FieldFault>,
    /// The limit of ours that kept a question from being answered.
    pub unjudged: Option<String>,
}

spelled_enum! {
    FaultKind {
        /// Another value than the key's.
        Wrong = "wrong",
        /// No value where the key has one.
        Missed = "missed",
        /// A value where the key has none.
        Invented = "invented",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldFault {
    /// An index in the judge's fields.
    pub field: usize,
    pub kind: FaultKind,
    /// The error is in a field inside or around this one. It lowers this field's rate, but it is
    /// not another error: a missing line is one error, however many fields it has.
    pub inherited: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Explanation {
    /// Failures of syntax, schema and rules, in words.
    pub problems: Vec<String>,
    /// The schema keywords that failed, each once.
    pub failed_keywords: Vec<String>,
    pub differences: Vec<Difference>,
}

/// One error. `None` is an omitted value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The place in the key or, for an invented element, in the answer.
    pub path: String,
    pub field: usize,
    pub kind: FaultKind,
    pub expected: Option<Value>,
    pub actual: Option<Value>,
}
