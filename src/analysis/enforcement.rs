//! Whether `constrained` really constrained: by the canary, and by what got through in the replies.

use std::collections::BTreeMap;

use super::{GroupKey, Judged, Request};
use crate::probe::Constrains;
use crate::record::canaries;
use crate::server::Outcome;
use crate::suite::Mode;

/// What the candidate's latest canary showed, if it had one.
pub(super) fn canary_of(judged: &Judged, candidate: usize) -> Option<Constrains> {
    let own = canaries(&judged.events).filter(|(name, _)| *name == judged.run.plan.candidates[candidate]);
    own.last().map(|(_, canary)| canary.constrains())
}

/// Of the first replies that the model ended by itself, how many are not JSON, and how many there are.
pub(super) fn unparsed(requests: &[&Request]) -> (usize, usize) {
    let firsts = requests.iter().map(|request| &request.views.first);
    let answered: Vec<_> = firsts.filter(|first| first.outcome == Outcome::Answered).collect();
    (answered.iter().filter(|first| first.syntax == Some(false)).count(), answered.len())
}

/// A server that obeys the canary may still drop the suite's own schema, and then most replies are not JSON.
pub(super) fn constrains(judged: &Judged, candidate: usize, requests: &[&Request]) -> Option<Constrains> {
    let (broken, answered) = unparsed(requests);
    canary_of(judged, candidate).map(|canary| if 2 * broken > answered { Constrains::No } else { canary })
}

impl Judged<'_> {
    /// Whether each constrained group that had a canary was held to a schema.
    pub fn enforcement(&self) -> BTreeMap<GroupKey, Constrains> {
        let constrained = self.groups().into_iter().filter(|(key, _)| key.mode == Mode::Constrained);
        constrained
            .filter_map(|(key, requests)| Some((key, constrains(self, key.candidate, &requests)?)))
            .collect()
    }
}

/// For each keyword, how many first replies broke it although the server had the schema.
pub(super) fn got_through(requests: &[&Request]) -> BTreeMap<String, usize> {
    let mut keywords = BTreeMap::new();
    for request in requests.iter().filter(|request| request.mode == Mode::Constrained) {
        for keyword in &request.views.first.causes.schema_keywords {
            *keywords.entry(keyword.clone()).or_default() += 1;
        }
    }
    keywords
}
