//! Reads numbers, dates and booleans as spreadsheets around the world write them.
//!
//! `1.234` and `01/02/2027` mean different things in different places. Such a cell is read the way
//! the file's other cells show, and is refused when they show nothing.

use chrono::{Datelike, NaiveDate};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::json;

/// Which of two conventions the file's unambiguous cells follow.
#[derive(Debug, Default, Clone, Copy)]
struct Evidence([bool; 2]);

impl Evidence {
    fn learn<T>(&mut self, readings: &[Option<T>; 2]) {
        self.0[0] |= readings[0].is_some() && readings[1].is_none();
        self.0[1] |= readings[1].is_some() && readings[0].is_none();
    }

    /// The error holds both readings.
    fn choose<T: PartialEq>(self, readings: [Option<T>; 2]) -> Result<Option<T>, [T; 2]> {
        match (readings, self.0) {
            ([Some(first), Some(second)], [false, false] | [true, true]) if first != second => {
                Err([first, second])
            }
            ([_, Some(second)], [false, true]) => Ok(Some(second)),
            ([first, second], _) => Ok(first.or(second)),
        }
    }
}

#[derive(Debug)]
pub struct Notation {
    /// A decimal point, or a decimal comma.
    decimals: Evidence,
    /// The day first, or the month first.
    dates: Evidence,
    separated_by_commas: bool,
}

impl Notation {
    pub fn new(separator: char) -> Self {
        Self {
            decimals: Evidence::default(),
            dates: Evidence::default(),
            separated_by_commas: separator == ',',
        }
    }

    pub fn learn_number(&mut self, cell: &str) {
        self.decimals.learn(&number_readings(cell));
    }

    pub fn learn_date(&mut self, cell: &str) {
        if cell.contains('/') && !starts_with_year(cell) {
            self.dates.learn(&date_readings(cell));
        }
    }

    /// `None` when the cell is not a number.
    pub fn number(&self, cell: &str, fractional: bool) -> Result<Option<Value>> {
        let mut readings = number_readings(cell);
        let is_whole =
            |text: &String| text.split_once('.').is_none_or(|(_, rest)| rest.bytes().all(|b| b == b'0'));
        if !fractional && readings.iter().all(Option::is_some) {
            readings = readings.map(|reading| reading.filter(is_whole));
        }
        // Where commas are decimal, spreadsheets do not separate with them.
        let usual = self.separated_by_commas && self.decimals.0 == [false, false] && !cell.contains(',');
        let evidence = if usual { Evidence([true, false]) } else { self.decimals };
        let number = evidence.choose(readings).map_err(|[point, comma]| {
            Error::input(format!("`{cell}` could be {point} or {comma}")).help(
                "write it without thousands separators or, if those are decimals, add a zero at the end",
            )
        })?;
        Ok(number.and_then(|number| json::parse(&number).ok()))
    }

    /// The date in ISO 8601.
    pub fn date(&self, cell: &str) -> Result<String> {
        let help = "write dates as 2027-01-31, and keep the column as text in the spreadsheet";
        match self.dates.choose(date_readings(cell)) {
            Ok(Some(date)) => Ok(date.to_string()),
            Ok(None) => Err(Error::input(format!(
                "`{}` is not a date with a four-digit year",
                json::excerpt(cell, 60)
            ))
            .help(help)),
            Err([first, second]) => {
                Err(Error::input(format!("`{cell}` could be {first} or {second}")).help(help))
            }
        }
    }
}

pub fn boolean(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "yes" | "1" | "verdadeiro" | "sim" | "wahr" | "ja" | "verdadero" | "vrai" => Some(true),
        "false" | "no" | "0" | "falso" | "não" | "falsch" | "nein" | "faux" => Some(false),
        _ => None,
    }
}

fn number_readings(cell: &str) -> [Option<String>; 2] {
    [number_reading(cell, '.', ','), number_reading(cell, ',', '.')]
}

/// The cell as a JSON number, under one convention.
fn number_reading(cell: &str, decimal: char, thousands: char) -> Option<String> {
    let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let well_grouped = groups.len() == 1
        || (matches!(groups[0].len(), 1..=3)
            && !whole.starts_with('0')
            && groups[1..].iter().all(|g| g.len() == 3));
    let digits = groups.concat();
    if !well_grouped
        || (digits.is_empty() && fraction.is_empty())
        || !digits.bytes().all(|b| b.is_ascii_digit())
    {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    let number = format!("{sign}{:0>1}{point}{fraction}{exponent}", digits.trim_start_matches('0'));
    json::parse(&number).is_ok().then_some(number)
}

fn starts_with_year(cell: &str) -> bool {
    cell.find(|c: char| !c.is_ascii_digit()) == Some(4)
}

fn date_readings(cell: &str) -> [Option<NaiveDate>; 2] {
    let read = |formats: &[&str]| {
        let mut dates = formats.iter().filter_map(|format| NaiveDate::parse_from_str(cell, format).ok());
        dates.find(|date| date.year() >= 1000)
    };
    if starts_with_year(cell) {
        return [read(&["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d 00:00:00"]), None];
    }
    [
        read(&["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y"]),
        read(&["%m/%d/%Y", "%m-%d-%Y"]),
    ]
}
