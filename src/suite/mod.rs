//! What is asked and what is right: loads a suite, renders its prompts and fingerprints it.

mod case;
mod comparison;
mod criteria;
mod exact;
pub mod expression;
mod judging;
mod layout;
mod load;
mod path;
mod prompt;
mod protocol;
mod scaffold;
mod schema;
mod snapshot;
mod terms;

pub use case::{ANY, Case, alternatives, main_answer};
pub use comparison::{Comparison, Measure, Scale, read_number};
pub use criteria::{Basis, Criterion, LATENCY_METRICS, RegressionSettings};
pub use exact::Exact;
pub use expression::Expression;
pub use judging::{Absence, Comparator, FieldSpec, Fold, Judging, Literal, Rule};
pub use layout::{Field, Layout, Node};
pub use load::{DEFAULT_SUITE, built_in_names, load};
pub use path::{FieldPath, Step, property_step};
pub use prompt::{BUILT_IN_PROMPT, Example, Message, Prompt, Prompter};
pub use protocol::ProtocolDefaults;
pub use scaffold::scaffold;
pub use schema::{
    Kind, MAX_REGEX_STEPS, Outline, Schema, Shape, compile, each_subschema, each_subschema_mut, local_target,
};
pub use snapshot::{Origin, Suite};
pub use terms::{Metric, Mode, Split, View};
