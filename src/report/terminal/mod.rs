//! `table`: text for a person at a terminal. It is written with colour, which the output stream may strip.

mod case;
mod comparison;
mod history;
mod page;
mod probe;
mod run;
mod stack;
mod verdicts;

pub use case::case;
pub use comparison::comparison;
pub use history::history;
pub use page::{BAD, GOOD, HEADING, Page, QUIET, WARNING};
pub use probe::{probe, probe_comparison};
pub use run::run;
pub use stack::stack;

/// A command to copy, and so with no id in it that a shell would act on.
fn show_command(run: &str, case: Option<&str>) -> String {
    let is_plain =
        |id: &&str| id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !id.starts_with('-');
    format!(
        "jsonassay show {} {}",
        Some(run).filter(is_plain).unwrap_or("RUN"),
        case.filter(is_plain).unwrap_or("CASE")
    )
}
