//! Answers judged per second on one core, for each built-in suite: `cargo bench --bench judge`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use jsonassay::error::Result;
use jsonassay::judge::Judge;
use jsonassay::suite::{self, Suite};

const DURATION: Duration = Duration::from_secs(2);

/// Ten answers for each case: six right, two valid but wrong, one off the schema and one cut short.
fn answers(suite: &Suite) -> Vec<(usize, String)> {
    let key = |case: usize| {
        suite.cases[case % suite.cases.len()].key().map(|key| format!("{key:#}")).unwrap_or_default()
    };
    let mut answers = Vec::new();
    for case in 0..suite.cases.len() {
        let right = key(case);
        let flawed = [
            key(case + 1),
            key(case + 7),
            right.replacen('"', "\"x", 1),
            right[..right.floor_char_boundary(right.len() / 2)].to_owned(),
        ];
        answers.extend(std::iter::repeat_n(right, 6).chain(flawed).map(|text| (case, text)));
    }
    answers
}

fn main() -> Result<()> {
    for name in suite::built_in_names() {
        let suite = suite::load(name)?;
        let (judge, answers) = (Judge::new(&suite)?, answers(&suite));
        let (start, mut judged) = (Instant::now(), 0);
        while start.elapsed() < DURATION {
            answers.iter().for_each(|(case, text)| drop(black_box(judge.judge(*case, black_box(text)))));
            judged += answers.len();
        }
        let rate = judged as f64 / start.elapsed().as_secs_f64();
        let bytes = answers.iter().map(|(_, text)| text.len()).sum::<usize>() / answers.len();
        println!("{name:16} {rate:>9.0} answers/s, {bytes} bytes each on average");
    }
    Ok(())
}
