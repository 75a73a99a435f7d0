//! `csv`, for a spreadsheet and for pandas. Text is changed where a spreadsheet would run it or choke on it.

use std::borrow::Cow;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::text::visible_lines;
use crate::analysis::{Row, RowView};
use crate::error::Result;
use crate::suite::View;

/// Without it, Excel reads UTF-8 in the system's old code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// Excel spills a cell of more than 32,767 characters into the next row.
const LONGEST_CELL: usize = 32_000;

const REQUEST_COLUMNS: [&str; 9] =
    ["case", "candidate", "mode", "repeat", "attempts", "cold", "split", "family", "constrains"];
const VIEW_COLUMNS: [&str; 11] = [
    "outcome",
    "output",
    "syntax",
    "schema",
    "rules",
    "semantic",
    "critical",
    "review",
    "silent_wrong",
    "latency_ms",
    "output_tokens",
];

/// One row for each request, with the columns of `jsonl`.
pub fn requests<'a>(out: &mut dyn Write, rows: impl Iterator<Item = Result<Row<'a>>>) -> io::Result<()> {
    let of_views = View::ALL.iter().flat_map(|view| VIEW_COLUMNS.map(|column| format!("{view}.{column}")));
    let mut sheet = Sheet::new(out, REQUEST_COLUMNS.map(str::to_owned).into_iter().chain(of_views))?;
    for row in rows {
        let Row { case, candidate, mode, repeat, attempts, cold, split, family, constrains, views } =
            row.map_err(io::Error::other)?;
        sheet.text(case)?.text(candidate)?.text(mode.as_str())?.value(Some(repeat))?.value(Some(attempts))?;
        sheet.value(Some(cold))?.text(split.as_str())?.text(family.unwrap_or_default())?.value(constrains)?;
        for &view in View::ALL {
            let RowView { output, judgement: of, silent_wrong, latency_ms, output_tokens } = &views[view];
            sheet.text(of.outcome.as_str())?.text(output)?;
            for answer in [of.syntax, of.schema, of.rules, of.semantic, of.critical, of.review, *silent_wrong]
            {
                sheet.value(answer)?;
            }
            sheet.value(*latency_ms)?.value(*output_tokens)?;
        }
        sheet.end_row()?;
    }
    sheet.writer.flush()
}

/// One row for each record. `columns` are paths in its JSON, such as `latency.ratio`, with white space between.
pub fn records(
    out: &mut dyn Write,
    columns: &str,
    records: impl IntoIterator<Item = impl Serialize>,
) -> io::Result<()> {
    let mut sheet = Sheet::new(out, columns.split_whitespace().map(str::to_owned))?;
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    for record in records {
        let record = serde_json::to_value(record)?;
        for column in columns.split_whitespace() {
            match column.split('.').fold(&record, |value, key| &value[key]) {
                Value::Null => sheet.text(""),
                value @ (Value::Bool(_) | Value::Number(_)) => sheet.value(Some(value)),
                Value::Array(items) => sheet.text(&items.iter().map(plain).collect::<Vec<_>>().join("; ")),
                value => sheet.text(&plain(value)),
            }?;
        }
        sheet.end_row()?;
    }
    sheet.writer.flush()
}

struct Sheet<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    scratch: String,
}

impl<'a> Sheet<'a> {
    fn new(out: &'a mut dyn Write, columns: impl IntoIterator<Item = String>) -> io::Result<Self> {
        out.write_all(BYTE_ORDER_MARK.as_bytes())?;
        let mut sheet = Self { writer: csv::Writer::from_writer(out), scratch: String::new() };
        for column in columns {
            sheet.text(&column)?;
        }
        sheet.end_row()?;
        Ok(sheet)
    }

    fn text(&mut self, text: &str) -> io::Result<&mut Self> {
        self.writer.write_field(defused(text).as_bytes()).map_err(io_error)?;
        Ok(self)
    }

    /// A number or a truth value of our own. What is absent is an empty cell.
    fn value(&mut self, value: Option<impl Display>) -> io::Result<&mut Self> {
        self.scratch.clear();
        value.iter().for_each(|value| _ = write!(self.scratch, "{value}"));
        self.writer.write_field(&self.scratch).map_err(io_error)?;
        Ok(self)
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_record(None::<&str>).map_err(io_error)
    }
}

/// Keeps the error's kind, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A leading apostrophe makes a spreadsheet take the cell as text.
fn defused(text: &str) -> Cow<'_, str> {
    let shown = visible_lines(text, LONGEST_CELL);
    let is_formula = shown.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula || shown.starts_with(['\t', '\r']) { format!("'{shown}").into() } else { shown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_defused_even_behind_white_space() {
        let cells = ["=cmd()", " \n+1", "-2+3", "@SUM(1)", "\tx", "a=1"].map(defused);
        assert_eq!(cells, ["'=cmd()", "' \n+1", "'-2+3", "'@SUM(1)", "'\tx", "a=1"]);
    }
}
