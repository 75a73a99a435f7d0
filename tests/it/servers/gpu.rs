//! From the driver's library to the report, with a stand-in for that library.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::managed::{MANAGED, workspace};
use crate::support::workspace::{Finished, doubts};
use crate::support::{Answer, Scripted, Workspace};

fn with_a_card(server: &Scripted) -> Workspace {
    let work = workspace(server);
    work.write("driver/nvml.c", include_str!("nvml.c"));
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-o", "libnvidia-ml.so.1", "nvml.c"]).current_dir(work.path("driver"));
    assert!(compiler.status().unwrap().success());
    work
}

fn run(work: &Workspace, flags: &str, variables: &[(&str, &str)]) -> Value {
    let mut command =
        work.command(&format!("run suite {MANAGED} --repeats 2 --attempts 1 --format json {flags}"));
    command.env("LD_LIBRARY_PATH", work.path("driver")).envs(variables.iter().copied());
    Finished::of(command.spawn().unwrap()).exits(0).json()
}

#[test]
fn a_correct_record_is_charged_for_the_wrong_ones_too() {
    let server = Scripted::start(|seen, _| {
        let answer = if seen.case() == Some("case-1") { Answer::right() } else { Answer::text("{}") };
        Answer::After(Duration::from_millis(20), Box::new(answer))
    });
    let work = with_a_card(&server);
    let summary = run(&work, "", &[]);
    let hardware = &summary["manifest"]["server"]["observed"]["hardware"];
    assert_eq!(
        json!([hardware["gpu"], hardware["driver"], hardware["gpu_memory_mib"]]),
        json!(["Test Card", "570.1", 8192])
    );
    let gpu = &summary["groups"][0]["gpu"];
    let (energy, joules) = (&gpu["energy"], gpu["energy"]["joules"].as_f64().unwrap());
    assert_eq!(
        json!([gpu["peak_memory_mib"], gpu["peak_temperature_c"], energy["requests"], energy["correct"]]),
        json!([1500, 60, 4, 2])
    );
    assert!(joules >= 4.0 * 0.020 * 100.0, "{joules}");
    assert_eq!(energy["joules_per_correct"].as_f64(), Some(joules / 2.0));
    assert!(!doubts(&summary).contains(&"throttling"));
    work.run("report latest").says("GPU memory, peak 1500 MiB").says("J (n=4)");
}

#[test]
fn a_shared_hot_card_is_waited_for_and_doubted_and_gives_no_energy() {
    let server = Scripted::always_right();
    let work = with_a_card(&server);
    let summary = run(&work, "--wait-idle 1ms", &[("CROWDED", "1")]);
    assert_eq!(summary["groups"][0]["gpu"]["energy"], Value::Null);
    work.run("report latest")
        .says("waited for other work")
        .says("Other processes used the GPU in 2 visits")
        .says("throttled in 2 visits (heat, at up to 91 °C)")
        .says("Energy per correct not measured");
}

#[test]
fn a_server_that_is_on_no_gpu_has_no_figures() {
    let server = Scripted::always_right();
    let work = workspace(&server);
    assert_eq!(run(&work, "", &[])["groups"][0]["gpu"], Value::Null);
    assert!(!work.run("report latest").stdout.contains("Energy"));
}
