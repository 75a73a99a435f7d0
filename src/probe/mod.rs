//! Which schema keywords a server enforces, found by asking it.
//!
//! A prompt tempts the model to write a value, decoding is greedy, and a control shows what the model writes without
//! the keyword. Only requests and replies are stored, and each status is derived from them.

mod canary;
mod catalogue;
mod comparison;
mod experiment;
mod lab;
mod own;
mod reading;
mod record;
mod report;
mod survey;
mod trial;
mod verdict;

pub use canary::{Canary, Constrains, canary};
pub use catalogue::Catalogue;
pub use comparison::{Comparison, Direction, Pair, StatusChange};
pub use lab::Limits;
pub use record::{Change, Probes, Record};
pub use report::{CandidateReport, Evidence, Finding, OfferReport, Report, SchemaReport};
pub use survey::{Progress, Subject, probe};
pub use verdict::Status;
