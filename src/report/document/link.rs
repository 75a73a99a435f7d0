//! The address of the details behind a figure: a filtered view of the cases, or a piece of evidence.

use std::fmt::Display;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The filters' names are those of the explorer's form.
#[derive(Debug, Clone, Serialize)]
pub struct Link(String);

impl Link {
    pub fn to_cases() -> Self {
        Self("#cases".to_owned())
    }

    pub fn to_anchor(anchor: &str) -> Self {
        Self(format!("#{anchor}"))
    }

    #[must_use]
    pub fn with(&self, filter: &str, value: impl Display) -> Self {
        let separator = if self.0.contains('?') { '&' } else { '?' };
        Self(format!("{}{separator}{filter}={}", self.0, utf8_percent_encode(&value.to_string(), ENCODED)))
    }
}
