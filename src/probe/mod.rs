//! Which schema keywords a server enforces, found by asking it.

mod canary;

pub use canary::{Canary, Constrains, canary};
