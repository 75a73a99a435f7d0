//! Splits a spreadsheet's text into rows. The `csv` crate lets an unclosed quote swallow the rows
//! after it and misses a quote after a space, and either would change cases in silence.

use std::borrow::Cow;

/// The line on which a quote opens and never properly closes.
#[derive(Debug, PartialEq, Eq)]
pub struct OpenQuote(pub usize);

#[derive(Debug, PartialEq, Eq)]
pub struct Row<'t> {
    pub line: usize,
    /// Without the spaces at their ends.
    pub cells: Vec<Cow<'t, str>>,
}

/// The rows that are not blank.
pub struct Rows<'t> {
    rest: &'t str,
    line: usize,
    separator: char,
}

impl<'t> Rows<'t> {
    pub fn new(text: &'t str, separator: char) -> Self {
        Self { rest: text, line: 1, separator }
    }

    fn cell(&mut self) -> Result<Cow<'t, str>, OpenQuote> {
        let ends = [self.separator, '\n'];
        if let Some(inside) = self.rest.trim_start_matches(' ').strip_prefix('"') {
            let length = quoted_length(inside);
            let after = inside.get(length + 1..).map(|after| after.trim_start_matches(' '));
            let content = &inside[..length];
            if let Some(after) = after.filter(|after| after.is_empty() || after.starts_with(ends)) {
                self.line += content.matches('\n').count();
                self.rest = after;
                return Ok(content.trim().replace("\"\"", "\"").into());
            }
            // Otherwise the cell merely begins with a quotation, if that ends on its own line.
            if self.separator != '\t' && (after.is_none() || content.contains('\n')) {
                self.rest = "";
                return Err(OpenQuote(self.line));
            }
        }
        let cell;
        (cell, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        Ok(cell.trim().into())
    }

    fn row(&mut self) -> Result<Row<'t>, OpenQuote> {
        let mut row = Row { line: self.line, cells: vec![self.cell()?] };
        while let Some(rest) = self.rest.strip_prefix(self.separator) {
            self.rest = rest;
            row.cells.push(self.cell()?);
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Ok(row)
    }
}

/// How far it is to the first quote that is not doubled, or to the end.
fn quoted_length(text: &str) -> usize {
    let mut from = 0;
    while let Some(found) = text[from..].find('"') {
        if !text[from + found + 1..].starts_with('"') {
            return from + found;
        }
        from += found + 2;
    }
    text.len()
}

impl<'t> Iterator for Rows<'t> {
    type Item = Result<Row<'t>, OpenQuote>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.cells.iter().all(|cell| cell.is_empty()) => {}
                row => return Some(row),
            }
        }
        None
    }
}
