//! Reads cases from CSV or TSV, as a spreadsheet saves them.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::cases::{CaseReader, KEYS};
use super::cells::{KeyColumns, RowContext};
use super::notation::Notation;
use super::rows::{OpenQuote, Row, Rows};
use crate::error::{Error, Result};
use crate::files::pasted;
use crate::json;
use crate::suite::{Judging, Shape};
use crate::words::count;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header may be, under titles and export details.
const HEADER_SEARCH: usize = 50;

#[derive(Default)]
struct Header {
    width: usize,
    plain: Vec<(&'static str, usize)>,
    vars: Vec<(String, usize)>,
    key: KeyColumns,
    unread: Vec<String>,
}

fn plain_key(header: &str) -> Option<&'static str> {
    let name = header.to_lowercase().replace([' ', '-'], "_");
    KEYS.into_iter().find(|key| *key == name)
}

fn after<'h>(prefix: &str, header: &'h str) -> Option<&'h str> {
    let (start, rest) = header.split_at_checked(prefix.len())?;
    (start.eq_ignore_ascii_case(prefix) && (rest.is_empty() || rest.starts_with(['.', '[']))).then_some(rest)
}

/// The separator, the header and the rows under it.
fn find_header(text: &str) -> Option<(char, Row<'_>, Rows<'_>)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let mut rows = Rows::new(text, separator);
        let header = rows.by_ref().take(HEADER_SEARCH).flatten().find(|row| {
            let has = |key| row.cells.iter().any(|cell| plain_key(cell) == Some(key));
            has("id") && (has("input") || has("input_file"))
        })?;
        Some((separator, header, rows))
    })
}

impl Header {
    fn read(row: &Row<'_>, shape: Option<Shape<'_>>) -> Result<Self> {
        let mut header = Self {
            width: row.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0) + 1,
            ..Self::default()
        };
        for (index, name) in row.cells.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            if row.cells[..index].contains(name) {
                return Err(
                    Error::input(format!("the column `{name}` appears twice")).help("remove or rename one")
                );
            } else if let Some(path) = after("expected", name) {
                header.key.add(path, index, name)?;
            } else if let Some(variable) = after("vars", name).and_then(|rest| rest.strip_prefix('.')) {
                let recased = !name.starts_with("vars");
                header
                    .vars
                    .push((if recased { variable.to_lowercase() } else { variable.to_owned() }, index));
            } else if let Some(key) = plain_key(name) {
                header.plain.push((key, index));
            } else {
                header.unread.push(name.to_string());
            }
        }
        for name in &header.unread {
            if let Some(meant) = header.meant_by(name, shape, row) {
                return Err(Error::input(format!("the column `{name}` would not be read"))
                    .help(format!("name it `{meant}`, or `note {name}` to leave it out")));
            }
        }
        Ok(header)
    }

    /// The column that an unknown one was surely meant to be.
    fn meant_by(&self, name: &str, shape: Option<Shape<'_>>, row: &Row<'_>) -> Option<String> {
        let name = name.to_lowercase();
        let near = |text: &str, word: &str| strsim::damerau_levenshtein(text, word) <= word.len() / 4;
        let absent = |column: &String| !row.cells.iter().any(|cell| cell.eq_ignore_ascii_case(column));
        let misspelt = KEYS.into_iter().find(|key| near(&name, key)).map(str::to_owned);
        let split = name.split_once(['.', '_', ' ', ':']);
        let prefixed = split.and_then(|(start, rest)| {
            ["expected", "vars"]
                .into_iter()
                .find(|word| near(start, word))
                .map(|word| format!("{word}.{rest}"))
        });
        let property =
            shape.and_then(|shape| shape.properties().find(|(property, _)| property.to_lowercase() == name));
        [misspelt, prefixed, property.map(|(property, _)| format!("expected.{property}"))]
            .into_iter()
            .flatten()
            .find(absent)
    }

    /// The case in a row, without its answer key.
    fn record(&self, row: &Row<'_>, separator: char) -> Result<Map<String, Value>> {
        // Editors trim the tabs at the end of a line.
        let too_few = row.cells.len() < self.width && separator != '\t';
        if too_few || row.cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(Error::input(format!("the row has {}, and the header has {}", count(row.cells.len(), "cell"), self.width))
                .help(format!("give every row the header's columns, and put a cell that holds {separator:?} in double quotes")));
        }
        let mut record = Map::new();
        for &(key, index) in self.plain.iter().filter(|(_, index)| !cell(row, *index).is_empty()) {
            let text = cell(row, index);
            let value = if matches!(key, "vars" | "schema" | "server_schema") && text.starts_with('{') {
                json::parse(text).map_err(|cause| {
                    Error::input(format!("`{key}` is not JSON: {cause}")).help("correct the cell")
                })?
            } else {
                text.into()
            };
            record.insert(key.to_owned(), value);
        }
        if let Value::Object(vars) = record.entry("vars").or_insert(Map::new().into()) {
            vars.extend(self.vars.iter().map(|(name, index)| (name.clone(), cell(row, *index).into())));
        }
        Ok(record)
    }
}

fn cell<'r>(row: &'r Row<'_>, index: usize) -> &'r str {
    row.cells.get(index).map_or("", |cell| cell)
}

impl CaseReader<'_> {
    pub(super) fn table(&mut self, text: &str, judging: &Judging) -> Result<()> {
        let text: String = if text.is_ascii() { text.to_owned() } else { text.nfc().collect() };
        let (separator, first, rows) = find_header(&text).ok_or_else(|| {
            Error::input("no row has both an `id` and an `input` column")
                .at(self.place(0))
                .help("start the table with a header such as: id,input,expected.NAME")
        })?;
        let shape = self.schemas.first().map(|schema| schema.shape());
        let header = Header::read(&first, shape).map_err(|error| error.at(self.place(first.line)))?;

        // A row's numbers and dates can be read only once every row has shown its notation.
        let mut notation = Notation::new(separator);
        let mut keyed = Vec::new();
        for row in rows {
            let row = row.map_err(|OpenQuote(line)| {
                Error::input("a quote opens here and does not close at the end of a cell")
                    .at(self.place(line))
                    .help("close it, and double each quote inside the cell")
            })?;
            let record = header.record(&row, separator).map_err(|error| error.at(self.place(row.line)));
            let schema = record.and_then(|record| self.add(record.into(), row.line));
            let shape = self.schemas[schema.map_err(|error| pasted(error, cell(&row, 0)))?].shape();
            header.key.teach(shape, &|index| cell(&row, index), &mut notation);
            keyed.push(row);
        }
        let mut blank = Vec::new();
        for (index, row) in keyed.iter().enumerate() {
            let shape = self.schemas[self.cases[index].schema].shape();
            let context = RowContext { cell: &|index| cell(row, index), notation: &notation, judging };
            let key = header.key.value(shape, &context).map_err(|error| error.at(self.place(row.line)))?;
            let key = key.or_else(|| header.key.blank_key(shape, judging).inspect(|_| blank.push(row.line)));
            key.into_iter().for_each(|key| self.cases[index].set_key(key));
        }
        self.remark(&header.unread, &blank);
        Ok(())
    }

    fn remark(&mut self, unread: &[String], blank_lines: &[usize]) {
        if !unread.is_empty() {
            let remark = Error::input(format!("these columns are not read: {}", unread.join(", ")));
            self.remarks.push(remark.help("name a column `expected.NAME` or `vars.NAME` to use it"));
        }
        if let Some(first) = blank_lines.first() {
            let message = format!(
                "rows with no `expected` cell are read as \"nothing to extract\": {}, from line {first}",
                blank_lines.len()
            );
            self.remarks
                .push(Error::input(message).help("if they are not labelled yet, set partial_keys = true"));
        }
    }
}
