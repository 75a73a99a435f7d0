//! Paragraphs and tables within a width. All text passes through here, so none can steer the terminal.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use crate::report::text::visible;

pub const HEADING: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default();

const GAP: usize = 3;
const WIDEST_CELL: usize = 26;

pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { text: String::new(), width: width.max(40) }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// An empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.styled(HEADING, "", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.styled(Style::new(), "", text);
    }

    pub fn bullet(&mut self, text: &str) {
        self.styled(Style::new(), "- ", text);
    }

    /// Wraps `text` after `lead`, and indents the following lines as far. Words stay whole, to be copied.
    pub fn styled(&mut self, style: Style, lead: &str, text: &str) {
        let (lead, text) = (visible(lead), visible(text));
        let indent = " ".repeat(display_width(&lead));
        let options =
            wrapping(self.width).break_words(false).initial_indent(&lead).subsequent_indent(&indent);
        for line in textwrap::wrap(&text, options) {
            _ = writeln!(self.text, "{style}{line}{style:#}");
        }
    }

    /// Someone else's text, line for line behind a bar, so that it cannot pass for ours.
    pub fn quote(&mut self, text: &str) {
        for line in text.split('\n') {
            let (line, options) =
                (visible(line), wrapping(self.width).initial_indent("  | ").subsequent_indent("  | "));
            textwrap::wrap(&line, options).iter().for_each(|line| _ = writeln!(self.text, "{line}"));
        }
    }

    /// The first row is the header and the first column the labels. Columns that do not fit go below.
    /// A cell's lines are its `Vec`'s items.
    pub fn table(&mut self, rows: &[(Style, Vec<Vec<String>>)]) {
        let wrap = |cell: &Vec<String>| -> Vec<String> {
            let wrap_line = |line: &String| {
                textwrap::wrap(&visible(line), wrapping(WIDEST_CELL))
                    .into_iter()
                    .map(String::from)
                    .collect::<Vec<_>>()
            };
            cell.iter().flat_map(wrap_line).collect()
        };
        let rows: Vec<(Style, Vec<Vec<String>>)> =
            rows.iter().map(|(style, cells)| (*style, cells.iter().map(wrap).collect())).collect();
        let width_of = |column: usize| {
            rows.iter()
                .filter_map(|(_, cells)| cells.get(column))
                .flatten()
                .map(|line| display_width(line))
                .max()
        };
        let widths: Vec<usize> = (0..rows.first().map_or(0, |(_, cells)| cells.len()))
            .map(|column| width_of(column).unwrap_or(0))
            .collect();
        let mut next = 1;
        while next < widths.len() {
            let mut columns = vec![0, next];
            let fits = |columns: &[usize], extra: usize| {
                columns.iter().map(|&column| widths[column] + GAP).sum::<usize>() + widths[extra]
                    <= self.width
            };
            next += 1;
            while next < widths.len() && fits(&columns, next) {
                columns.push(next);
                next += 1;
            }
            if columns[1] > 1 {
                self.gap();
            }
            rows.iter().for_each(|(style, cells)| self.row(*style, cells, &columns, &widths));
        }
    }

    fn row(&mut self, style: Style, cells: &[Vec<String>], columns: &[usize], widths: &[usize]) {
        let height = columns.iter().filter_map(|&column| cells.get(column)).map(Vec::len).max().unwrap_or(0);
        for index in 0..height {
            let mut line = String::new();
            for &column in columns {
                let text = cells.get(column).and_then(|cell| cell.get(index)).map_or("", String::as_str);
                line.extend([text, &" ".repeat(widths[column] + GAP - display_width(text))]);
            }
            _ = writeln!(self.text, "{style}{}{style:#}", line.trim_end());
        }
    }
}

fn wrapping<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_do_not_fit_go_below_with_their_labels() {
        let mut page = Page::new(40);
        page.table(&[(
            Style::new(),
            ["label", "a-wide-candidate", "another-wide-one"].map(|cell| vec![cell.to_owned()]).to_vec(),
        )]);
        assert_eq!(page.finish(), "label   a-wide-candidate\n\nlabel   another-wide-one\n");
    }
}
