//! What can be known of a run before any model is loaded.

use std::collections::HashSet;

use super::schedule::{attempt_seed, visits};
use super::script::Script;
use crate::environment::Stack;
use crate::error::{Error, Result};
use crate::record::Plan;
use crate::suite::Mode;

/// Renders every prompt and, unless a crash is allowed, refuses a schema that would kill someone else's server.
pub fn preflight(plan: &Plan, stack: &Stack, allow_crash: bool) -> Result<()> {
    let (script, suite) = (Script::new(plan, stack)?, &plan.suite);
    let cases: Vec<_> = plan.case_indices().into_iter().map(|case| &suite.cases[case]).collect();
    let guarded = !allow_crash && plan.protocol.modes.contains(&Mode::Constrained);
    let (mut prompts_seen, mut schemas_seen) = (HashSet::new(), HashSet::new());
    for (index, candidate) in stack.manifest.candidates.iter().enumerate() {
        let server = stack.server(index);
        if plan.protocol.cold > 0 && !server.can_unload() {
            return Err(Error::input(format!(
                "the server of `{}` cannot be told to unload its model, so it has no cold starts",
                candidate.name
            ))
            .help("leave out --cold, or let jsonassay start the server with --binary"));
        }
        let is_new_prompt = prompts_seen.insert(&candidate.prompt);
        for case in &cases {
            if is_new_prompt {
                script.prompters[index].messages(suite, case)?;
            }
            let schema = suite.server_schema(case);
            if guarded
                && server.managed().is_none()
                && schemas_seen.insert((stack.first_on_server(index), std::ptr::from_ref(schema)))
                && let Some(hazard) = server.hazard(schema)
            {
                return Err(Error::input(format!(
                    "the schema of case `{}` would crash the whole server, so nothing was sent",
                    case.id
                ))
                .detail(format!("{} has {}", hazard.pointer, hazard.what))
                .help(
                    "give the suite the `server_schema` that `jsonassay probe SUITE` offers, or run --modes free; \
                     --binary starts a private server for it, and --allow-crash sends it anyway",
                ));
            }
        }
    }
    Ok(())
}

/// Where the first scored request would go, and its body exactly as it would be sent.
pub fn first_request(plan: &Plan, stack: &Stack) -> Result<(String, String)> {
    let script = Script::new(plan, stack)?;
    let visit = visits(plan).next().expect("a plan has a candidate and a round");
    let (mode, case) = (visit.modes[0], visit.cases[0]);
    let messages = script.prompters[visit.candidate].messages(&plan.suite, &plan.suite.cases[case])?;
    let seed = attempt_seed(plan.protocol.seed, &visit.request(plan, mode, case), 1);
    let chat = script.chat(visit.candidate, mode, case, &messages, seed);
    Ok((stack.server_spec(visit.candidate).address(), stack.server(visit.candidate).request_body(&chat)))
}
