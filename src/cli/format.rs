//! `--format`, which every command that prints results takes.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Table,
    /// Every figure
    Json,
    /// One row for each request
    Jsonl,
}
