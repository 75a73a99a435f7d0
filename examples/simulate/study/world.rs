//! Made-up suites and stacks whose true rates are known.

use jsonassay::stats::{Paired, Role, Tally, Timing};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

/// Its stream is the same in every release of `rand`.
pub type Random = Xoshiro256PlusPlus;

const FAMILIES: usize = 6;
const CRITICAL_FIELDS: usize = 3;
/// The share of the cases in the first family. The others split the rest.
const SMALL_FAMILY: f64 = 0.04;

/// Semantic, silent wrong, schema, then the critical fields and the families.
pub const MEASURES: usize = 3 + CRITICAL_FIELDS + FAMILIES;
pub const SEMANTIC: usize = 0;

pub fn role(measure: usize) -> Role {
    match measure {
        0 | 1 => Role::Gate,
        2 => Role::Overall,
        _ => Role::Secondary,
    }
}

/// How often each stack answers a case, and how much those answers have in common.
#[derive(Debug, Clone, Copy)]
pub struct Repeats {
    pub name: &'static str,
    pub old: u32,
    pub new: u32,
    /// The share of cases that get one and the same answer in every request, on both stacks.
    pub steady: f64,
    /// The chance that a repeat copies its own stack's first answer.
    pub sticky: f64,
}

pub const SINGLE: Repeats = Repeats { name: "1", old: 1, new: 1, steady: 0.0, sticky: 0.0 };
pub const INDEPENDENT: Repeats = Repeats { name: "3, independent", old: 3, new: 3, ..SINGLE };
pub const CORRELATED: Repeats = Repeats { name: "3, correlated", steady: 0.5, sticky: 0.5, ..INDEPENDENT };
pub const IDENTICAL: Repeats = Repeats { name: "3, identical", sticky: 1.0, ..INDEPENDENT };
/// Half of all failures sit in rare cases that always fail, which a small suite may not contain.
pub const CLUSTERED: Repeats = Repeats { name: "10, clustered", old: 10, new: 10, steady: 0.5, sticky: 0.0 };
pub const UNEQUAL: Repeats = Repeats { name: "1 old, 5 new", new: 5, ..SINGLE };

/// What is wrong with the new stack.
#[derive(Debug, Clone, Copy)]
pub enum Fault {
    None,
    /// The semantic rate falls by this much.
    Drop(f64),
    /// It fails as often as before, but every failure is silent.
    Silent,
    /// It fails as often as before, but always in the first critical field.
    Field,
    /// Every case of the small family fails.
    Family,
}

#[derive(Debug, Clone, Copy)]
pub struct World {
    pub cases: usize,
    /// The old stack's true semantic rate.
    pub rate: f64,
    pub repeats: Repeats,
    pub fault: Fault,
    /// Whether critical fields and families are tested too.
    pub secondary: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Right,
    Invalid,
    Wrong { field: usize, silent: bool },
}

/// One case on both stacks, round by round.
pub struct Case {
    family: usize,
    secondary: bool,
    old: Vec<Answer>,
    new: Vec<Answer>,
}

impl World {
    pub fn identical(cases: usize, rate: f64, repeats: Repeats) -> Self {
        Self { cases, rate, repeats, fault: Fault::None, secondary: true }
    }

    /// One request a side, with a share `flips` of the cases flipping when the stacks are identical.
    pub fn flipping(cases: usize, rate: f64, flips: f64) -> Self {
        let steady = 1.0 - flips / (2.0 * rate * (1.0 - rate));
        Self::identical(cases, rate, Repeats { steady, ..SINGLE })
    }

    pub fn with(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    /// The cases are independent, so they are already in shuffled order.
    pub fn draw(&self, random: &mut Random) -> Vec<Case> {
        (0..self.cases).map(|_| self.case(random)).collect()
    }

    /// Each case's (old, new) timings. They are log-normal with a median of one second on the old stack, the
    /// new stack takes `ratio` times as long, and about one request in twenty meets the timeout.
    pub fn draw_timings(&self, ratio: f64, random: &mut Random) -> Vec<(Vec<Timing>, Vec<Timing>)> {
        let case = |_| {
            let shared = normal(random) * self.repeats.steady.sqrt();
            let mut stack = |repeats, scale: f64| {
                let timing = |noise: f64| {
                    let seconds = scale * (0.5 * (shared + noise * (1.0 - self.repeats.steady).sqrt())).exp();
                    Timing { micros: (seconds.min(2.3) * 1e6) as u64, censored: seconds > 2.3 }
                };
                self.rounds(repeats, random, normal).into_iter().map(timing).collect()
            };
            (stack(self.repeats.old, 1.0), stack(self.repeats.new, ratio))
        };
        (0..self.cases).map(case).collect()
    }

    fn case(&self, random: &mut Random) -> Case {
        let family = if chance(random, SMALL_FAMILY) { 0 } else { random.random_range(1..FAMILIES) };
        let steady = chance(random, self.repeats.steady).then(|| self.answer(random));
        let usual = |random: &mut Random| steady.unwrap_or_else(|| self.answer(random));
        let old = self.rounds(self.repeats.old, random, usual);
        let new = self.rounds(self.repeats.new, random, |random| self.spoil(usual(random), family, random));
        Case { family, secondary: self.secondary, old, new }
    }

    fn rounds<T: Copy>(&self, count: u32, random: &mut Random, fresh: impl Fn(&mut Random) -> T) -> Vec<T> {
        let first = fresh(random);
        (0..count)
            .map(
                |round| if round == 0 || chance(random, self.repeats.sticky) { first } else { fresh(random) },
            )
            .collect()
    }

    fn answer(&self, random: &mut Random) -> Answer {
        if chance(random, self.rate) { Answer::Right } else { failure(random) }
    }

    fn spoil(&self, answer: Answer, family: usize, random: &mut Random) -> Answer {
        match (self.fault, answer) {
            (Fault::Drop(drop), Answer::Right) if chance(random, drop / self.rate) => failure(random),
            (Fault::Family, Answer::Right) if family == 0 => failure(random),
            (Fault::Silent, Answer::Invalid) => Answer::Wrong { field: CRITICAL_FIELDS, silent: true },
            (Fault::Silent, Answer::Wrong { field, .. }) => Answer::Wrong { field, silent: true },
            (Fault::Field, Answer::Wrong { silent, .. }) => Answer::Wrong { field: 0, silent },
            _ => answer,
        }
    }
}

impl Case {
    /// The measures that the case counts towards.
    pub fn measures(&self) -> impl Iterator<Item = usize> {
        (0..MEASURES - FAMILIES)
            .chain([MEASURES - FAMILIES + self.family])
            .filter(|&measure| self.secondary || role(measure) != Role::Secondary)
    }

    /// The result of at most `rounds` rounds on one measure, where higher is better.
    pub fn result(&self, measure: usize, rounds: usize) -> Paired {
        let tally = |answers: &[Answer]| {
            let mut tally = Tally::default();
            for &answer in &answers[..rounds.min(answers.len())] {
                tally.record(passes(answer, measure));
            }
            tally
        };
        Paired { old: tally(&self.old), new: tally(&self.new) }
    }
}

fn passes(answer: Answer, measure: usize) -> bool {
    match (measure, answer) {
        (_, Answer::Right) | (1, Answer::Invalid) | (2, Answer::Wrong { .. }) => true,
        (1, Answer::Wrong { silent, .. }) => !silent,
        (3.., Answer::Wrong { field, .. }) if measure < 3 + CRITICAL_FIELDS => field != measure - 3,
        _ => false,
    }
}

/// A fifth of failures break the schema. The rest get one of four fields wrong, three in four of them silently.
fn failure(random: &mut Random) -> Answer {
    if chance(random, 0.2) {
        return Answer::Invalid;
    }
    Answer::Wrong { field: random.random_range(0..=CRITICAL_FIELDS), silent: chance(random, 0.75) }
}

fn chance(random: &mut Random, share: f64) -> bool {
    share > 0.0 && random.random::<f64>() < share
}

fn normal(random: &mut Random) -> f64 {
    let (radius, angle): (f64, f64) = random.random();
    (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * angle).cos()
}
