//! Prints the tables of docs/statistics.md, and fails if an error rate misses its target.

mod study;

use std::process::ExitCode;

use jsonassay::stats::Verdict::{Pass, Regression};
use study::{CLUSTERED, Fault, MARGIN, REPEATS, Repeats, Verdicts, World, coverage, latency_coverage};

const SIZES: [usize; 5] = [20, 50, 100, 200, 500];
const RATES: [f64; 4] = [0.5, 0.7, 0.9, 0.99];

fn main() -> ExitCode {
    let mut met = true;

    heading("Lowest coverage", &["Rate", "Difference", "Latency p90", "Latency ratio"]);
    for repeats in REPEATS.into_iter().chain([CLUSTERED]) {
        let worlds = grid(repeats).flat_map(|world| [world, world.with(Fault::Drop(MARGIN))]);
        let scores = worst(worlds.map(|world| coverage(world, trials(world, 4000))), f64::min);
        let timed = grid(repeats).filter(|world| world.rate == RATES[0]);
        let latency = worst(timed.map(|world| latency_coverage(world, trials(world, 1000))), f64::min);
        met &= row(repeats, &[scores, latency], |share| share >= 0.93);
    }

    let columns = [
        "False regression",
        "stopping early",
        "With 4 pairs",
        "stopping early",
        "False pass",
        "stopping early",
    ];
    heading("Highest error rate", &columns);
    for repeats in REPEATS {
        let highest = |fault, verdict| {
            worst(
                grid(repeats)
                    .map(|world| Verdicts::of(world.with(fault), 1, trials(world, 1000)).share(verdict)),
                f64::max,
            )
        };
        let errors = [
            highest(Fault::None, Regression),
            Verdicts::of(World::identical(200, 0.7, repeats), 4, 2000).share(Regression),
            highest(Fault::Drop(MARGIN), Pass),
        ];
        met &= row(repeats, &errors, |share| share <= 0.05);
    }

    heading("500 cases", &["Flips", "Pass", "stopping early", "Regression", "stopping early", "Median stop"]);
    let noisy = |flips| World::flipping(500, 0.7, flips);
    for flips in [0.0, 0.1] {
        power("Identical, overall measures only", flips, World { secondary: false, ..noisy(flips) });
        met &= power("Identical", flips, noisy(flips)).share(Pass).0 >= 0.85;
    }
    for flips in [0.0, 0.1, 0.42] {
        met &= power("20-point drop", flips, noisy(flips).with(Fault::Drop(0.2))).median_stop() <= 125;
    }
    for (name, fault) in [
        ("10-point drop", Fault::Drop(0.1)),
        ("Silent wrong up 12 points, same total", Fault::Silent),
        ("A critical field down 18 points, same total", Fault::Field),
        ("A family of about 20 cases fails", Fault::Family),
    ] {
        power(name, 0.1, noisy(0.1).with(fault));
    }

    if !met {
        eprintln!("error: a figure above misses its target in docs/statistics.md");
    }
    ExitCode::from(u8::from(!met))
}

/// Prints a row of how a world's comparisons end.
fn power(name: &str, flips: f64, world: World) -> Verdicts {
    let verdicts = Verdicts::of(world, 1, 1000);
    let shares = cells(&[verdicts.share(Pass), verdicts.share(Regression)]);
    println!("| {name} | {:.0}% | {shares} | {} |", flips * 100.0, verdicts.median_stop());
    verdicts
}

fn grid(repeats: Repeats) -> impl Iterator<Item = World> {
    SIZES.into_iter().flat_map(move |cases| RATES.map(|rate| World::identical(cases, rate, repeats)))
}

/// The largest suites cost the most, and lie furthest from the targets.
fn trials(world: World, usual: usize) -> usize {
    if world.cases > 200 { usual / 2 } else { usual }
}

fn worst(shares: impl Iterator<Item = (f64, f64)>, pick: fn(f64, f64) -> f64) -> (f64, f64) {
    shares.reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1))).expect("the grid is not empty")
}

fn heading(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len()));
}

/// Prints a row, and says whether all of it is on target.
fn row(repeats: Repeats, shares: &[(f64, f64)], on_target: fn(f64) -> bool) -> bool {
    println!("| Repeats: {} | {} |", repeats.name, cells(shares));
    shares.iter().all(|&(first, second)| on_target(first) && on_target(second))
}

fn cells(shares: &[(f64, f64)]) -> String {
    let cell = |&(first, second): &(f64, f64)| format!("{:.1}% | {:.1}%", first * 100.0, second * 100.0);
    shares.iter().map(cell).collect::<Vec<_>>().join(" | ")
}
