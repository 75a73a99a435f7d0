//! Seeded experiments on the statistics. The `simulate` example runs them at length, and the tests briefly.

mod world;

use jsonassay::stats::{
    Measure, StopRule, Verdict, Watched, decide, difference, latency_ratio, percentile_interval, rate,
};
use rand::SeedableRng;

pub use world::{CLUSTERED, Fault, Repeats, World};
use world::{CORRELATED, Case, IDENTICAL, INDEPENDENT, MEASURES, Random, SEMANTIC, SINGLE, UNEQUAL, role};

pub const MARGIN: f64 = 0.05;
pub const REPEATS: [Repeats; 5] = [SINGLE, INDEPENDENT, CORRELATED, IDENTICAL, UNEQUAL];

const SEED: u64 = 1;
const ALL_ROUNDS: usize = usize::MAX;

/// How often the 95% intervals hold the truth: (of the new stack's rate, of the difference).
pub fn coverage(world: World, trials: usize) -> (f64, f64) {
    let drop = if let Fault::Drop(drop) = world.fault { drop } else { 0.0 };
    let held = repeat(trials, |random| {
        let cases: Vec<_> = world.draw(random).iter().map(|case| case.result(SEMANTIC, ALL_ROUNDS)).collect();
        let rate = rate(cases.iter().map(|case| case.new)).expect("there are cases");
        let change = difference(cases).expect("there are cases");
        ((rate.low..=rate.high).contains(&(world.rate - drop)), (change.low..=change.high).contains(&-drop))
    });
    (share(&held, |held| held.0), share(&held, |held| held.1))
}

/// How often the 95% intervals hold the truth: (of the old stack's p90, of the latency ratio).
pub fn latency_coverage(world: World, trials: usize) -> (f64, f64) {
    let (p90, ratio) = (1000.0 * f64::exp(0.5 * 1.281_551_565_5), 1.1);
    let holds = |low: Option<f64>, high: Option<f64>, truth| {
        low.is_none_or(|low| low <= truth) && high.is_none_or(|high| truth <= high)
    };
    let held = repeat(trials, |random| {
        let cases = world.draw_timings(ratio, random);
        let slow = percentile_interval(cases.iter().map(|(old, _)| old.as_slice()), 90);
        let found =
            latency_ratio(cases.iter().map(|(old, new)| (&old[..], &new[..]))).expect("there are cases");
        (holds(slow.low, slow.high, p90), holds(found.low, found.high, ratio))
    });
    (share(&held, |held| held.0), share(&held, |held| held.1))
}

/// The whole verdict of each trial, reached both ways on the same answers.
pub struct Verdicts(Vec<Trial>);

struct Trial {
    full: Verdict,
    early: Verdict,
    /// The cases that the slowest pair took when stopping early.
    cases: u64,
}

impl Verdicts {
    /// Compares `pairs` independent pairs in each trial.
    pub fn of(world: World, pairs: usize, trials: usize) -> Self {
        Self(repeat(trials, |random| {
            let runs: Vec<_> = (0..pairs).map(|_| world.draw(random)).collect();
            let measures: Vec<_> = runs.iter().map(|cases| measures(cases)).collect();
            let rules: Vec<_> = runs.iter().map(|cases| stop_early(cases, pairs)).collect();
            Trial {
                full: decide(&measures, MARGIN).verdict,
                early: Verdict::overall(rules.iter().map(|rule| rule.decision().verdict)),
                cases: rules.iter().map(StopRule::cases).max().unwrap_or(0),
            }
        }))
    }

    /// The share of trials with this verdict: (after the full run, when stopping early).
    pub fn share(&self, verdict: Verdict) -> (f64, f64) {
        (share(&self.0, |trial| trial.full == verdict), share(&self.0, |trial| trial.early == verdict))
    }

    /// The median number of cases measured when stopping early. A trial that stays open counts them all.
    pub fn median_stop(&self) -> u64 {
        let mut cases: Vec<_> = self.0.iter().map(|trial| trial.cases).collect();
        cases.sort_unstable();
        cases[cases.len() / 2]
    }
}

fn measures(cases: &[Case]) -> Vec<Measure> {
    let mut results = vec![Vec::new(); MEASURES];
    for case in cases {
        case.measures().for_each(|measure| results[measure].push(case.result(measure, ALL_ROUNDS)));
    }
    let measure =
        |(measure, results)| Some(Measure { role: role(measure), difference: difference(results)? });
    results.into_iter().enumerate().filter_map(measure).collect()
}

fn stop_early(cases: &[Case], pairs: usize) -> StopRule {
    let mut watched: Vec<_> =
        (0..MEASURES).map(|measure| Watched { role: role(measure), cases: 0 }).collect();
    cases.iter().flat_map(Case::measures).for_each(|measure| watched[measure].cases += 1);
    let mut rule = StopRule::new(&watched, pairs, MARGIN);
    for case in cases {
        if rule.push(case.measures().map(|measure| (measure, case.result(measure, 1))))
            != Verdict::Inconclusive
        {
            break;
        }
    }
    rule
}

fn repeat<T>(trials: usize, mut trial: impl FnMut(&mut Random) -> T) -> Vec<T> {
    let mut random = Random::seed_from_u64(SEED);
    (0..trials).map(|_| trial(&mut random)).collect()
}

fn share<T>(trials: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    trials.iter().filter(|trial| counts(trial)).count() as f64 / trials.len() as f64
}
