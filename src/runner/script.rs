//! What is said to each candidate: its prompt, settings and schema.

use crate::environment::Stack;
use crate::error::Result;
use crate::record::Plan;
use crate::server::{Chat, Settings};
use crate::suite::{Message, Mode, Prompter};

pub(super) struct Script<'a> {
    pub plan: &'a Plan,
    pub stack: &'a Stack,
    pub prompters: Vec<Prompter>,
    pub settings: Vec<Settings>,
}

impl<'a> Script<'a> {
    pub fn new(plan: &'a Plan, stack: &'a Stack) -> Result<Self> {
        let candidates = &stack.manifest.candidates;
        let prompters = candidates.iter().map(|candidate| plan.suite.prompter(candidate.prompt.as_deref()));
        let settings = candidates.iter().map(|candidate| candidate.settings()).collect();
        Ok(Self { plan, stack, prompters: prompters.collect::<Result<_>>()?, settings })
    }

    /// The modes differ in the schema alone.
    pub fn chat<'c>(
        &'c self,
        candidate: usize,
        mode: Mode,
        case: usize,
        messages: &'c [Message],
        seed: u32,
    ) -> Chat<'c> {
        let suite = &self.plan.suite;
        Chat {
            settings: &self.settings[candidate],
            messages,
            schema: (mode == Mode::Constrained).then(|| suite.server_schema(&suite.cases[case])),
            seed,
            timeout: self.plan.protocol.timeout(),
        }
    }
}
