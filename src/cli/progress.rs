//! A bar with an estimate on a terminal, and plain lines in a log.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::record::Plan;
use crate::report::text::visible;
use crate::runner::Progress;
use crate::words::count;

const LOG_INTERVAL: Duration = Duration::from_mins(1);

pub struct Display<'a> {
    plan: &'a Plan,
    /// Hidden unless standard error is a terminal. It keeps the count either way.
    bar: ProgressBar,
    started: Instant,
    done_at_start: Cell<u64>,
    last_line: Cell<Instant>,
}

impl<'a> Display<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let style = ProgressStyle::with_template("{bar:20} {pos}/{len} {prefix} {wide_msg}")
            .expect("the template is valid");
        let (bar, now) = (ProgressBar::new(plan.requests).with_style(style), Instant::now());
        Self { plan, bar, started: now, done_at_start: Cell::new(0), last_line: Cell::new(now) }
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Started { done, total } => {
                output::message(&format!(
                    "Run {}: {} to make",
                    self.plan.id,
                    count(total.saturating_sub(done), "request")
                ));
                self.done_at_start.set(done);
                self.bar.set_position(done);
            }
            Progress::Loading { candidate } if !self.bar.is_hidden() => {
                self.doing(&format!("loading {candidate}"))
            }
            Progress::Loading { .. } => {}
            Progress::Measuring { candidate, mode, repeat, cold: true } => {
                self.doing(&format!("{candidate}, {mode}, cold start {repeat}"))
            }
            Progress::Measuring { candidate, mode, repeat, .. } => {
                self.doing(&format!("{candidate}, {mode}, round {repeat} of {}", self.plan.protocol.repeats));
            }
            Progress::Waiting { reason } => self.doing(&format!("waiting for {reason}")),
            Progress::RequestDone => {
                self.bar.inc(1);
                if !self.bar.is_hidden() {
                    self.bar.set_prefix(self.estimate());
                } else if self.last_line.get().elapsed() > LOG_INTERVAL {
                    self.log();
                }
            }
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    fn doing(&self, what: &str) {
        let what = visible(what);
        if what != self.bar.message() {
            self.bar.set_message(what);
            if self.bar.is_hidden() {
                self.log();
            }
        }
    }

    fn log(&self) {
        self.last_line.set(Instant::now());
        let (time, done, all) =
            (chrono::Utc::now().format("%H:%M:%SZ"), self.bar.position(), self.plan.requests);
        output::message(
            format!("{time} [{done}/{all}] {} {}", self.bar.message(), self.estimate()).trim_end(),
        );
    }

    /// From the mean over the whole run, which includes the model loads.
    fn estimate(&self) -> String {
        let (done, left) = (
            self.bar.position() - self.done_at_start.get(),
            self.plan.requests.saturating_sub(self.bar.position()),
        );
        if done < 3 {
            return String::new();
        }
        let remaining = self.started.elapsed().mul_f64(left as f64 / done as f64);
        format!("(about {} left)", indicatif::HumanDuration(remaining))
    }
}
