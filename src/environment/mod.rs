//! The stack under test: its manifest, how it is frozen, and how drift from it is found.

mod cpu_watch;
mod difference;
mod hardware;
mod manifest;
mod process;
mod spec;
mod stack;

pub use cpu_watch::CpuWatch;
pub use difference::{Difference, candidate_differences, server_differences};
pub use hardware::Hardware;
pub use manifest::{Candidate, Manifest, ServerFacts, ServerSpec};
pub use stack::{Hashing, Stack};
