//! How much CPU other processes used while a local server was being timed.

use std::time::{Duration, Instant};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::process::descends_from;

/// The kernel counts CPU time in ticks, so a shorter lap is mostly noise.
const SHORTEST_LAP: Duration = Duration::from_secs(1);
/// A burst that fills one lap in this many is enough to move a 95th percentile of latency.
const LAPS_PER_BURST: usize = 20;

pub struct CpuWatch {
    system: System,
    /// The server's processes and ours.
    own: Vec<Pid>,
    since: Instant,
    own_millis: u64,
}

impl CpuWatch {
    pub(super) fn start(server: u32) -> Option<Self> {
        let (roots, mut system) = ([server, std::process::id()].map(Pid::from_u32), System::new().ok()?);
        system.refresh_processes_specifics(
            ProcessesToUpdate::All,
            true,
            ProcessRefreshKind::nothing().without_tasks(),
        );
        let own = system.processes().keys().copied().filter(|&id| descends_from(&system, id, &roots));
        let mut watch = Self { own: own.collect(), system, since: Instant::now(), own_millis: 0 };
        watch.refresh();
        Some(watch)
    }

    /// The mean number of cores that others kept busy since the last lap.
    ///
    /// Unknown after too short a time, or when one of the server's processes has gone, and its share with it.
    pub fn lap(&mut self) -> Option<f64> {
        let elapsed = Some(self.since.elapsed()).filter(|&elapsed| elapsed >= SHORTEST_LAP)?;
        let (processes, millis) = (self.own.len(), self.own_millis);
        self.refresh();
        let own = self.own_millis.saturating_sub(millis) as f64 / elapsed.as_millis() as f64;
        let busy = f64::from(self.system.global_cpu_usage()) / 100.0 * self.system.cpus().len() as f64;
        (self.own.len() == processes).then(|| ((busy - own).max(0.0) * 100.0).round() / 100.0)
    }

    /// Reads only our own processes, because a request is being timed on this thread.
    fn refresh(&mut self) {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&self.own), true, wanted);
        self.system.refresh_cpu_usage();
        self.own.retain(|&id| self.system.process(id).is_some());
        let own = self.own.iter().filter_map(|&id| self.system.process(id));
        (self.own_millis, self.since) = (own.map(|one| one.accumulated_cpu_time()).sum(), Instant::now());
    }

    /// The load that the busiest twentieth of the laps reached. A mean would hide a burst.
    pub fn burst(mut laps: Vec<f64>) -> Option<f64> {
        laps.sort_by(|a, b| b.total_cmp(a));
        laps.get(laps.len().checked_sub(1)? / LAPS_PER_BURST).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn laps(busy: usize, idle: usize) -> Vec<f64> {
        [vec![0.01; idle], vec![1.0; busy]].concat()
    }

    #[test]
    fn a_burst_counts_where_it_can_move_a_percentile() {
        assert_eq!(CpuWatch::burst(laps(7, 21)), Some(1.0));
        assert_eq!(CpuWatch::burst(laps(1, 19)), Some(1.0));
        assert_eq!(CpuWatch::burst(laps(1, 20)), Some(0.01));
        assert_eq!(CpuWatch::burst(laps(0, 0)), None);
    }
}
