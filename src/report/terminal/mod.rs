//! `table`: text for a person at a terminal. It is written with colour, which the output stream may strip.

mod case;
mod page;
mod run;
mod stack;

pub use case::case;
pub use page::{BAD, GOOD, HEADING, Page, QUIET, WARNING, visible};
pub use run::run;
pub use stack::stack;
