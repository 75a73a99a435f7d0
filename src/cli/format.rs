//! `--format`, and the one way in which every command prints its results.

use clap::ValueEnum;

use super::output;
use crate::error::{Error, Result};
use crate::report::{Report, RowFormat, html, json, junit, markdown};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For a person at a terminal
    #[default]
    Table,
    /// Every figure
    Json,
    /// One row for each request, pair, finding or run
    Jsonl,
    /// The same rows, for a spreadsheet
    Csv,
    /// For a pull request's comment. It holds no input, key or reply
    Md,
    /// For a CI system. It holds no input, key or reply
    Junit,
    /// One page with charts and every case
    Html,
}

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct FormatArgs {
    /// How to print the results
    #[arg(long, value_enum, default_value_t, value_name = "F")]
    format: Format,
    /// Leave inputs, keys and replies out of the HTML report
    #[arg(long)]
    summary_only: bool,
}

impl FormatArgs {
    /// For commands whose rows hold replies, before any work that takes time.
    pub fn ensure_private(self) -> Result<()> {
        if self.summary_only && matches!(self.format, Format::Jsonl | Format::Csv) {
            return Err(Error::input("--summary-only does not go with rows, which hold the replies")
                .help("choose --format html, md or junit"));
        }
        Ok(())
    }

    pub fn print(self, report: &impl Report) -> Result<()> {
        let text = |text: String| output::write(|out| out.write_all(text.as_bytes()));
        let rows = |format| {
            // Rows have no place for these.
            report.asides().into_iter().for_each(output::message);
            output::write(|out| report.rows(out, format))
        };
        match self.format {
            Format::Table => output::page(|page| report.table(page)),
            Format::Json => output::write(|out| json::document(out, &report.figures())),
            Format::Jsonl => rows(RowFormat::Jsonl),
            Format::Csv => rows(RowFormat::Csv),
            Format::Md => text(markdown::render(&report.document())),
            Format::Junit => text(junit::render(&report.document())),
            Format::Html => text(self.html(report)?),
        }
    }

    pub fn html(self, report: &impl Report) -> Result<String> {
        let details = if self.summary_only { None } else { report.details()? };
        Ok(html::render(&report.document(), details))
    }
}
