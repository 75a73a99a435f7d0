//! The command line: one file for each command, with its arguments, messages and exit code.

mod approve;
mod baseline;
mod check;
mod compare;
mod completions;
mod exit;
mod format;
mod freeze;
mod history;
mod init;
mod measure;
mod output;
mod places;
mod probe;
mod progress;
mod report;
mod resume;
mod run;
mod score;
mod server_args;
mod show;
mod suite_arg;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::exit::Exit;
use self::format::FormatArgs;
use self::places::Places;
use crate::error::Result;

/// Measures whether a local model returns JSON that parses, fits the schema and says what the document said.
#[derive(Parser)]
#[command(version, max_term_width = 80, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    places: Places,
}

#[derive(Subcommand)]
enum Command {
    /// Measure models on a suite, then report
    Run(Box<run::Args>),
    /// Finish an interrupted run
    Resume(resume::Args),
    /// Write the live stack to a manifest
    Freeze(freeze::Args),
    /// Compare a manifest with the live stack
    Verify(verify::Args),
    /// Start a suite, from your own schema if you have one
    Init(init::Args),
    /// Lint a suite and test its judge
    Check(check::Args),
    /// Judge answers that were made elsewhere, and store them as a run
    Score(score::Args),
    /// Print a stored run's results
    Report(report::Args),
    /// Show one case of a run: its prompt, the raw replies and the differences
    Show(show::Args),
    /// Compare the candidates of one run, or check a run for regressions against an earlier one
    Compare(compare::Args),
    /// Name a run as a baseline
    Approve(approve::Args),
    /// Ask the server which schema keywords it enforces, or what it makes of a suite's schemas
    Probe(Box<probe::Args>),
    /// List the runs over time, and where the stack or the suite changed
    History(history::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let Cli { command, places } = Cli::parse();
    let exit = dispatch(command, &places).unwrap_or_else(|error| output::error(&error));
    ExitCode::from(exit.code())
}

fn dispatch(command: Command, places: &Places) -> Result<Exit> {
    match command {
        Command::Run(args) => block_on(run::execute(*args, places)),
        Command::Resume(args) => block_on(resume::execute(args, places)),
        Command::Freeze(args) => block_on(freeze::execute(args)),
        Command::Verify(args) => block_on(verify::execute(args)),
        Command::Init(args) => init::execute(&args),
        Command::Check(args) => check::execute(&args),
        Command::Completions(args) => completions::execute(&args),
        Command::Score(args) => score::execute(&args, places),
        Command::Report(args) => report::execute(&args, places),
        Command::Show(args) => show::execute(&args, places),
        Command::Compare(args) => compare::execute(args, places),
        Command::Approve(args) => approve::execute(args, places),
        Command::Probe(args) => block_on(probe::execute(*args, places)),
        Command::History(args) => history::execute(&args, places),
    }
}

/// One thread keeps time: all it does is wait for the server.
fn block_on(command: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .map_err(|cause| crate::error::Error::unavailable(format!("cannot start: {cause}")))?
        .block_on(command)
}
