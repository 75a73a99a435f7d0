//! What is asked and what is right: loads a suite, renders its prompts and fingerprints it.

mod criteria;
mod protocol;
mod terms;

pub use criteria::{Basis, Criterion, RegressionSettings};
pub use protocol::ProtocolDefaults;
pub use terms::{Metric, Mode, Split, View};
