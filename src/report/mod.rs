//! Renders what the analysis found: one file or folder for each output format.

mod content;
mod csv;
pub mod document;
pub mod figures;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod stack;
mod template;
pub mod terminal;
pub mod text;

use std::io::{self, Write};

use serde::Serialize;

pub use self::content::comparison::ComparisonReport;
pub use self::content::run::RunReport;
use self::document::Document;
use self::html::Details;
use self::terminal::Page;
use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowFormat {
    Jsonl,
    Csv,
}

/// A command's results, with what each format needs of them.
pub trait Report {
    /// For `json`.
    fn figures(&self) -> impl Serialize;

    fn table(&self, page: &mut Page);

    fn rows(&self, out: &mut dyn Write, format: RowFormat) -> io::Result<()>;

    /// For `html`, `md` and `junit`.
    fn document(&self) -> Document;

    /// The inputs, keys and replies of the full HTML report, where it has any.
    fn details(&self) -> Result<Option<Details>> {
        Ok(None)
    }

    /// What a reader of the rows must be told beside them.
    fn asides(&self) -> Vec<&str> {
        Vec::new()
    }
}
