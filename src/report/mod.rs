//! Renders what the analysis found: one file or folder for each output format.

pub mod figures;
pub mod json;
pub mod terminal;
