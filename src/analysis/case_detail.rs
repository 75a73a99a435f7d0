//! One case in full: its prompts, and every attempt with the judge's explanation.

use std::collections::HashMap;

use super::Judgement;
use super::judgement::SharedCauses;
use crate::error::{Error, Result, suggest};
use crate::judge::{Explanation, Judge, repair};
use crate::record::{Attempt, RequestId, Run};
use crate::suite::{Case, Message};

pub struct CaseDetail<'a> {
    pub case: &'a Case,
    /// Each distinct prompt, with the candidates that were given it. None for answers made elsewhere.
    pub prompts: Vec<(Vec<&'a str>, Vec<Message>)>,
    pub requests: Vec<RequestDetail>,
}

pub struct RequestDetail {
    pub id: RequestId,
    pub attempts: Vec<AttemptDetail>,
}

pub struct AttemptDetail {
    pub attempt: Attempt,
    pub raw: Judgement,
    /// Where repair changes the text.
    pub repaired: Option<Judgement>,
    /// Of the repaired text. Absent where the judge never read the reply.
    pub explanation: Option<Explanation>,
}

pub fn case_detail<'a>(run: &'a Run, id: &str) -> Result<CaseDetail<'a>> {
    let (plan, suite) = (&run.plan, &run.plan.suite);
    let asked = plan.cases.iter().any(|case| case == id);
    let Some(index) = suite.cases.iter().position(|case| case.id == id).filter(|_| asked) else {
        return Err(Error::input(format!("the run {} has no case `{id}`", plan.id))
            .help(suggest(id, plan.cases.iter().map(String::as_str))));
    };
    let case = &suite.cases[index];

    let mut prompts: Vec<(Vec<&str>, Vec<Message>)> = Vec::new();
    for candidate in plan.manifest.iter().flat_map(|manifest| &manifest.candidates) {
        let messages = suite.prompter(candidate.prompt.as_deref())?.messages(suite, case)?;
        match prompts.iter_mut().find(|(_, known)| *known == messages) {
            Some((names, _)) => names.push(&candidate.name),
            None => prompts.push((vec![&candidate.name], messages)),
        }
    }

    let (judge, mut shared) = (Judge::new(suite)?, SharedCauses::default());
    let mut attempts: HashMap<RequestId, Vec<AttemptDetail>> = HashMap::new();
    run.for_each_attempt(&run.events()?, |_, attempt| {
        if attempt.request.case == id {
            let (reply, mended) = (&attempt.reply, repair(&attempt.reply.output));
            let mut judge_text = |text| Judgement::of(&judge, index, reply, text, &mut shared);
            let raw = judge_text(&reply.output);
            let repaired = (raw.syntax == Some(false) && mended != reply.output).then(|| judge_text(mended));
            let explanation = reply.outcome.is_judged().then(|| judge.explain(index, mended));
            attempts.entry(attempt.request.clone()).or_default().push(AttemptDetail {
                attempt,
                raw,
                repaired,
                explanation,
            });
        }
        Ok(())
    })?;
    let mut requests: Vec<RequestDetail> =
        attempts.into_iter().map(|(id, attempts)| RequestDetail { id, attempts }).collect();
    let place = |name: &String| plan.candidates.iter().position(|candidate| candidate == name);
    requests.sort_by_key(|RequestDetail { id, .. }| (id.cold, id.mode, place(&id.candidate), id.repeat));
    Ok(CaseDetail { case, prompts, requests })
}
