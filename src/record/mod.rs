//! The run folder: a plan, and append-only files of attempts and events. Only raw facts are stored.

mod approval;
mod attempt;
mod event;
mod folder;
mod import;
mod journal;
mod lines;
mod plan;
mod protocol;

pub use approval::Approval;
pub use attempt::{Attempt, RequestId, Retry};
pub use event::{Event, Logged, VisitEnd, VisitStart, canaries};
pub use folder::{Run, Runs};
pub use import::import_answers;
pub use journal::Journal;
pub use lines::AttemptReader;
pub use plan::{Baseline, FORMAT, Plan};
pub use protocol::{Protocol, Selection};
