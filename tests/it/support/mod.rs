//! What the integration tests share: a folder to work in, a scripted server and the real ones.

pub mod compatible;
pub mod real;
pub mod scripted;
pub mod workspace;

pub use scripted::{Answer, Scripted};
pub use workspace::Workspace;
