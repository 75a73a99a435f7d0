//! How a run asks: modes, rounds, budgets and which cases.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, suggest};
use crate::suite::{Case, Mode, ProtocolDefaults, Split, Suite};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Protocol {
    pub modes: Vec<Mode>,
    pub repeats: u32,
    /// The most attempts for one request, the first included.
    pub attempts: u32,
    pub warmup: u32,
    pub timeout_ms: u64,
    pub seed: u64,
    pub cold: u32,
    pub selection: Selection,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub splits: Vec<Split>,
    /// Empty means every family.
    pub families: Vec<String>,
    pub limit: Option<usize>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { splits: vec![Split::Eval, Split::Regression], families: Vec::new(), limit: None }
    }
}

impl Protocol {
    /// The defaults, with a seed that differs from run to run.
    pub fn standard() -> Self {
        Self {
            modes: Mode::ALL.to_vec(),
            repeats: 3,
            attempts: 2,
            warmup: 1,
            timeout_ms: 120_000,
            seed: u64::from(chrono::Utc::now().timestamp_subsec_micros()),
            cold: 0,
            selection: Selection::default(),
        }
    }

    /// Takes every setting that is given, and keeps the rest.
    pub fn overridden(self, given: &ProtocolDefaults) -> Result<Self> {
        let within = |name: &str, given: Option<u32>, kept: u32, least: u32, most: u32| match given {
            Some(value) if !(least..=most).contains(&value) => {
                Err(Error::input(format!("`{name}` is {value}")).help(format!("choose {least} to {most}")))
            }
            _ => Ok(given.unwrap_or(kept)),
        };
        let mut modes = given.modes.clone().filter(|modes| !modes.is_empty()).unwrap_or(self.modes);
        modes.sort();
        modes.dedup();
        Ok(Self {
            modes,
            repeats: within("repeats", given.repeats, self.repeats, 1, 100_000)?,
            attempts: within("attempts", given.attempts, self.attempts, 1, 100)?,
            warmup: within("warmup", given.warmup, self.warmup, 0, 1000)?,
            cold: within("cold", given.cold, self.cold, 0, 10_000)?,
            timeout_ms: given.timeout.as_deref().map_or(Ok(self.timeout_ms), timeout_ms)?,
            seed: given.seed.unwrap_or(self.seed),
            selection: self.selection,
        })
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }
}

fn timeout_ms(text: &str) -> Result<u64> {
    let allowed = Duration::from_millis(1)..=Duration::from_hours(24);
    let timeout = humantime::parse_duration(text).ok().filter(|timeout| allowed.contains(timeout));
    timeout.map(|timeout| timeout.as_millis() as u64).ok_or_else(|| {
        Error::input(format!("`timeout` is `{text}`"))
            .help("give a time with its unit, such as 500ms, 120s or 5m, up to 24h")
    })
}

impl Selection {
    /// The ids of the chosen cases, in the suite's order.
    ///
    /// A limit takes cases from each family in turn and ignores the seed, so that two limited runs pair.
    pub fn apply(&self, suite: &Suite) -> Result<Vec<String>> {
        let mut known: Vec<&str> = suite.cases.iter().filter_map(|case| case.family.as_deref()).collect();
        known.sort_unstable();
        known.dedup();
        if let Some(family) = self.families.iter().find(|family| !known.contains(&family.as_str())) {
            return Err(
                Error::input(format!("the suite has no family `{family}`")).help(suggest(family, known))
            );
        }
        let in_family =
            |case: &Case| case.family.as_ref().is_some_and(|family| self.families.contains(family));
        let wanted =
            |case: &Case| self.splits.contains(&case.split) && (self.families.is_empty() || in_family(case));
        let mut taken = HashMap::new();
        let mut turns: Vec<(usize, usize)> =
            (suite.cases.iter().enumerate().filter(|(_, case)| wanted(case)))
                .map(|(index, case)| {
                    (*taken.entry(&case.family).and_modify(|turn| *turn += 1).or_insert(0), index)
                })
                .collect();
        turns.sort_unstable();
        turns.truncate(self.limit.unwrap_or(usize::MAX));
        turns.sort_unstable_by_key(|&(_, index)| index);
        if turns.is_empty() {
            return Err(Error::input(format!("no case of the suite `{}` is selected", suite.name))
                .help("check --split, --family and --limit; `dev` cases run only with --split dev"));
        }
        Ok(turns.into_iter().map(|(_, index)| suite.cases[index].id.clone()).collect())
    }
}
