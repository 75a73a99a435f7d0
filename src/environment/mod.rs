//! The stack under test: its manifest, how it is frozen, and how drift from it is found.

mod connect;
mod cpu_watch;
mod difference;
mod gguf;
mod gpu;
mod hardware;
mod manifest;
mod private_copy;
mod process;
mod server_spec;
mod spec;
mod stack;
mod trust;
mod turn;
mod weights;

pub use cpu_watch::CpuWatch;
pub use difference::{Difference, candidate_differences, server_differences};
pub use gpu::{GpuUse, GpuWatch, Throttle};
pub use hardware::Hardware;
pub use manifest::{Candidate, Manifest};
pub use server_spec::{ServerChoice, ServerFacts, ServerSpec};
pub use stack::{Hashing, Stack};
pub use turn::Turn;
