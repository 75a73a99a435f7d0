//! Candidates with servers of their own.

use crate::support::{Answer, Scripted, Workspace};

#[test]
fn two_releases_share_the_rounds_and_one_command_finds_the_regression() {
    let (old, new) = (Scripted::always_right(), Scripted::start(|_, _| Answer::Http(500, "runner stopped")));
    old.state().version = "0.12.11";
    let work = Workspace::new(&old.url);
    work.suite((1..=12).map(|number| format!("case-{number}")));
    let models = format!("--model old=a --model new=a,url={}", new.url);
    work.run(&format!("run suite {models} --modes constrained --repeats 2 --attempts 1 --against old"))
        .exits(1)
        .says("ollama 0.12.11 at")
        .says("ollama 0.24.0 at");
    let order = |server: &Scripted| Vec::from_iter(server.asked().iter().map(|seen| seen.body.clone()));
    assert!(order(&old).len() == 24 && order(&old) == order(&new));
    for reading in ["report latest", "compare latest"] {
        work.run(reading).exits(1).says("new is worse than old");
    }
    work.run(&format!("run suite {models} --against older")).exits(2).says("did you mean `old`?");
}

#[test]
fn drift_names_the_candidate_whose_own_server_changed() {
    let (first, second) = (Scripted::always_right(), Scripted::always_right());
    let work = Workspace::new("");
    work.run(&format!(
        "freeze env.toml --model x=a,url={} --model y=a,url=me:hunter2@{}",
        first.url,
        &second.url[7..]
    ))
    .exits(0);
    assert!(!work.read("env.toml").contains("hunter2"));
    work.run("verify env.toml").exits(0);
    work.run(&format!("verify env.toml --url {}", first.url)).exits(2).says("a server of its own");
    second.state().version = "0.25.0";
    work.run("verify env.toml").exits(3).says("y server version frozen 0.24.0, found 0.25.0");
}
