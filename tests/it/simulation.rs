//! A short run of the seeded simulations. scripts/simulate.sh runs the whole grid.

#[path = "../../examples/simulate/study/mod.rs"]
mod study;

use jsonassay::stats::Verdict::{Pass, Regression};
use study::{CLUSTERED, Fault, MARGIN, REPEATS, Verdicts, World, coverage, latency_coverage};

/// A diagonal of the grid, with each kind of repeats once, and how many trials each can afford.
fn worlds() -> impl Iterator<Item = (World, usize)> {
    [(500, 0.9, 60), (20, 0.5, 300), (200, 0.99, 100), (100, 0.7, 150), (50, 0.9, 200)]
        .into_iter()
        .zip(REPEATS)
        .map(|((cases, rate, trials), repeats)| (World::identical(cases, rate, repeats), trials))
}

fn noisy(fault: Fault) -> World {
    World::flipping(500, 0.7, 0.1).with(fault)
}

#[test]
fn intervals_of_rates_and_differences_cover_93_percent() {
    for (world, trials) in worlds().chain([(World::identical(100, 0.98, CLUSTERED), 40)]) {
        let (rate, difference) = coverage(world, 4 * trials);
        assert!(
            rate >= 0.93 && difference >= 0.93,
            "{rate} and {difference} with repeats {}",
            world.repeats.name
        );
    }
}

#[test]
fn intervals_of_latency_cover_93_percent() {
    let (percentile, ratio) = latency_coverage(World::identical(40, 0.5, REPEATS[2]), 200);
    assert!(percentile >= 0.93 && ratio >= 0.93, "{percentile} and {ratio}");
}

#[test]
fn identical_stacks_are_a_regression_at_most_5_percent_of_the_time() {
    let four_pairs = (World::identical(50, 0.7, REPEATS[0]), 4, 100);
    for (world, pairs, trials) in worlds().map(|(world, trials)| (world, 1, trials)).chain([four_pairs]) {
        let (full, early) = Verdicts::of(world, pairs, trials).share(Regression);
        assert!(full <= 0.05 && early <= 0.05, "{full} and {early} with repeats {}", world.repeats.name);
    }
}

#[test]
fn a_drop_equal_to_the_margin_passes_at_most_5_percent_of_the_time() {
    // Suites under 73 cases seldom pass, so their time goes to more trials of the others.
    for (world, trials) in worlds().filter(|(world, _)| world.cases >= 73) {
        let (full, early) = Verdicts::of(world.with(Fault::Drop(MARGIN)), 1, 4 * trials).share(Pass);
        assert!(full <= 0.05 && early <= 0.05, "{full} and {early} with repeats {}", world.repeats.name);
    }
}

#[test]
fn identical_stacks_with_a_tenth_of_500_cases_flipping_pass_85_percent_of_the_time() {
    let (full, _) = Verdicts::of(noisy(Fault::None), 1, 100).share(Pass);
    assert!(full >= 0.85, "{full}");
}

#[test]
fn stopping_early_finds_a_20_point_drop_in_a_quarter_of_500_cases() {
    let verdicts = Verdicts::of(noisy(Fault::Drop(0.2)), 1, 30);
    assert_eq!(verdicts.share(Regression), (1.0, 1.0));
    assert!(verdicts.median_stop() <= 125, "{}", verdicts.median_stop());
}

#[test]
fn silent_wrong_a_field_or_a_family_cannot_hide_behind_the_total() {
    for fault in [Fault::Silent, Fault::Field, Fault::Family] {
        let verdicts = Verdicts::of(noisy(fault), 1, 30);
        let ((full, early), (_, passed_early)) = (verdicts.share(Regression), verdicts.share(Pass));
        assert!(
            full >= 0.75 && early >= 0.6 && passed_early <= 0.05,
            "{fault:?}: {full} {early} {passed_early}"
        );
    }
}
