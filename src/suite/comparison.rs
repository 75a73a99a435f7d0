//! One field's equivalence, ready to use: what a value means, and when two mean the same.

use std::cmp::Ordering;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Comparator, Exact, FieldSpec, Fold, Literal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Number,
    /// Days.
    Date,
    /// Seconds.
    Instant,
    /// Seconds on a clock whose offset is unknown, so never equal to an instant.
    LocalTime,
}

/// A normalised value.
#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    pub scale: Scale,
    pub amount: Exact,
}

impl Measure {
    pub fn number(amount: Exact) -> Self {
        Self { scale: Scale::Number, amount }
    }

    fn date(date: NaiveDate) -> Self {
        Self { scale: Scale::Date, amount: i64::from(date.num_days_from_ce()).into() }
    }

    fn time(scale: Scale, time: NaiveDateTime) -> Self {
        let time = time.and_utc();
        let fraction = Exact::ratio(time.timestamp_subsec_nanos().into(), 1_000_000_000);
        Self { scale, amount: fraction.plus(&time.timestamp().into()) }
    }

    /// Reads a number or fraction, an ISO date, or an ISO date and time.
    pub fn read(text: &str) -> Option<Self> {
        let date = || iso_date(text).map(Self::date);
        Exact::fraction(text).map(Self::number).or_else(date).or_else(|| read_time(text, &[]))
    }

    /// `None` for values on different scales.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        (self.scale == other.scale).then(|| self.amount.cmp(&other.amount))
    }
}

/// chrono alone would read `05-03-24` as a day in the year 5.
fn iso_date(text: &str) -> Option<NaiveDate> {
    text.parse().ok().filter(|_| text.find('-') == Some(4))
}

fn read_date(text: &str, formats: &[String]) -> Option<Measure> {
    let declared = || formats.iter().find_map(|format| NaiveDate::parse_from_str(text, format).ok());
    let midnight = || {
        let time =
            text.parse::<DateTime<FixedOffset>>().map(|time| time.naive_local()).or_else(|_| text.parse());
        time.ok().filter(|time| time.time() == NaiveTime::MIN).map(|time| time.date())
    };
    iso_date(text).or_else(declared).or_else(midnight).map(Measure::date)
}

fn read_time(text: &str, formats: &[String]) -> Option<Measure> {
    const ISO: [&str; 4] = ["%FT%T%.f%#z", "%FT%R%#z", "%FT%T%.f", "%FT%R"];
    let read = |text: &str, format: &str| match DateTime::parse_from_str(text, format) {
        Ok(time) => Some(Measure::time(Scale::Instant, time.naive_utc())),
        Err(_) => {
            NaiveDateTime::parse_from_str(text, format).ok().map(|time| Measure::time(Scale::LocalTime, time))
        }
    };
    let iso = || {
        iso_date(text.get(..10)?)?;
        let text = text.to_ascii_uppercase().replacen(' ', "T", 1);
        ISO.iter().find_map(|format| read(&text, format))
    };
    iso().or_else(|| formats.iter().find_map(|format| read(text, format)))
}

/// A JSON number, or a string that holds one as Pydantic writes a `Decimal`.
pub fn read_number(value: &Value) -> Option<Exact> {
    match value {
        Value::Number(number) => Exact::decimal(number.as_str()),
        Value::String(text) => Exact::decimal(text.trim()),
        _ => None,
    }
}

#[derive(Debug, Clone)]
pub struct Comparison {
    pub kind: Comparator,
    pub spec: FieldSpec,
    pub units: Vec<(String, Exact)>,
    absolute: Option<Exact>,
    relative: Option<Exact>,
}

impl Comparison {
    pub fn new(spec: &FieldSpec) -> Self {
        Self {
            kind: spec.compare.unwrap_or(Comparator::Exact),
            units: spec.units.iter().filter_map(|(name, size)| Some((name.clone(), size.exact()?))).collect(),
            absolute: spec.tolerance.as_ref().and_then(Literal::exact),
            relative: spec.relative_tolerance.as_ref().and_then(Literal::exact),
            spec: spec.clone(),
        }
    }

    /// The properties with the amount and the unit, for a quantity that is written as an object.
    pub fn quantity_parts(&self) -> Option<(&str, &str)> {
        self.spec.value.as_deref().zip(self.spec.unit.as_deref())
    }

    pub fn has_tolerance(&self) -> bool {
        self.absolute.is_some() || self.relative.is_some()
    }

    /// How far a value may be from the key's. A relative tolerance alone allows nothing around zero.
    pub fn allowance(&self, key: &Exact) -> Exact {
        let relative = self.relative.as_ref().map(|share| share.times(&key.abs()));
        relative.max(self.absolute.clone()).unwrap_or(0.into())
    }

    pub fn quantity(&self, amount: &Value, unit: &Value) -> Option<Measure> {
        self.in_base_unit(&read_number(amount)?, unit.as_str()?)
    }

    fn in_base_unit(&self, amount: &Exact, unit: &str) -> Option<Measure> {
        let (_, size) = self.units.iter().find(|(name, _)| name == unit)?;
        Some(Measure::number(amount.times(size)))
    }

    /// What the value means under this comparator, if it is one that measures and can read it.
    pub fn measure(&self, value: &Value) -> Option<Measure> {
        match (self.kind, value) {
            (Comparator::Number, _) => read_number(value).map(Measure::number),
            (Comparator::Date, Value::String(text)) => read_date(text.trim(), &self.spec.formats),
            (Comparator::Datetime, Value::String(text)) => read_time(text.trim(), &self.spec.formats),
            (Comparator::Quantity, Value::Object(members)) => {
                let (amount, unit) = self.quantity_parts()?;
                self.quantity(members.get(amount)?, members.get(unit)?)
            }
            (Comparator::Quantity, Value::String(text)) => self.units.iter().find_map(|(unit, _)| {
                let text = text.trim();
                let amount = text.strip_suffix(unit).or_else(|| text.strip_prefix(unit))?;
                self.in_base_unit(&Exact::decimal(amount.trim())?, unit)
            }),
            _ => None,
        }
    }

    pub fn close(&self, key: &Measure, answer: &Measure) -> bool {
        key.scale == answer.scale && key.amount.minus(&answer.amount).abs() <= self.allowance(&key.amount)
    }

    /// Compares two values that are neither arrays nor objects.
    pub fn same(&self, key: &Value, answer: &Value) -> bool {
        if key == answer {
            return true;
        }
        if let Some((key, answer)) = self.measure(key).zip(self.measure(answer)) {
            return self.close(&key, &answer);
        }
        match (key, answer) {
            (Value::Number(_), Value::Number(_)) => read_number(key) == read_number(answer),
            (Value::String(key), Value::String(answer)) if self.kind == Comparator::Text => {
                self.folded(key) == self.folded(answer)
            }
            _ => false,
        }
    }

    fn folded(&self, text: &str) -> String {
        let folds = |fold| self.spec.fold.contains(&fold);
        let mut text: String = text.nfd().collect();
        if folds(Fold::Case) {
            // Through upper case, so that "ß" meets "ss".
            text = text.to_uppercase().to_lowercase().nfd().collect();
        }
        if folds(Fold::Accents) {
            // Only these marks are accents: in Devanagari or kana, a mark changes the letter.
            text.retain(|c| !('\u{300}'..='\u{36f}').contains(&c));
        }
        if folds(Fold::Punctuation) {
            text.retain(|c| c.is_alphanumeric() || c.is_whitespace() || is_combining_mark(c));
        }
        if folds(Fold::Spaces) { text.split_whitespace().collect::<Vec<_>>().join(" ") } else { text }
    }
}
