//! What `run` and `resume` share: measure until done or stopped, then report whatever there is.

use std::future::pending;
use std::time::Duration;

use super::progress::Display;
use super::{Exit, FormatArgs, Places, output, report};
use crate::analysis::{EarlyStop, Judged};
use crate::environment::Stack;
use crate::error::{ErrorKind, Result};
use crate::record::{Journal, Run};
use crate::runner::{Patience, Runner, StopRule};

#[derive(clap::Args)]
pub struct MeasureArgs {
    #[command(flatten)]
    pub format: FormatArgs,
    /// Stop after this long, such as 6h. The run can be resumed
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    max_time: Option<Duration>,
    /// Before each visit, wait up to this long for other models and busy processes to go
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    wait_idle: Option<Duration>,
    /// Wait up to this long for a server that has gone away
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "60s")]
    wait_server: Duration,
}

enum Stop {
    Signal,
    OutOfTime,
}

pub async fn measure(
    run: &Run,
    stack: &Stack,
    journal: Journal,
    args: &MeasureArgs,
    places: &Places,
) -> Result<Exit> {
    let display = Display::new(&run.plan);
    let show = |progress: crate::runner::Progress| display.show(progress);
    let patience = Patience { server: args.wait_server, idle: args.wait_idle };
    let baseline = if run.plan.stops_early() { run.baseline()? } else { None };
    let so_far = baseline.as_ref().map(|_| Judged::new(run, &run.plan.suite)).transpose()?;
    let rule = baseline.zip(so_far.as_ref()).map(|(old, new)| EarlyStop::new(&old, new)).transpose()?;
    let runner = Runner::new(run, stack, &journal, patience, &show)?;
    let ended =
        runner.stopping_by(rule.as_ref().map(|rule| rule as &dyn StopRule)).run(stop(args.max_time)).await;
    display.finish();
    let closed = journal.close();
    let ended = ended.and_then(|stop| closed.map(|()| stop));

    let reported = report::publish(run, args.format, places).unwrap_or_else(|error| output::error(&error));
    let resume = format!("what was measured is kept: `jsonassay resume {}` continues", run.plan.id);
    Ok(reported.max(match ended {
        Ok(None) => Exit::Success,
        Ok(Some(Stop::Signal)) => {
            output::message(&format!("Interrupted; {resume}."));
            Exit::Interrupted
        }
        Ok(Some(Stop::OutOfTime)) => {
            output::message(&format!("Stopped at --max-time; {resume}."));
            Exit::Inconclusive
        }
        Err(error) if error.kind == ErrorKind::Input => output::error(&error),
        Err(error) => {
            let first = error.help.clone().unwrap_or_else(|| "bring the stack back as it was".to_owned());
            output::error(&error.help(format!("{first}; {resume}")))
        }
    }))
}

async fn stop(max_time: Option<Duration>) -> Stop {
    tokio::select! {
        () = interrupted() => Stop::Signal,
        () = tokio::time::sleep(max_time.unwrap_or(Duration::MAX)) => Stop::OutOfTime,
    }
}

pub async fn interrupted() {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = terminated() => {}
    }
}

async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    pending::<()>().await;
}
