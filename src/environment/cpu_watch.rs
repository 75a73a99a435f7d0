//! How much CPU other processes used while a local server was being timed.

use std::collections::HashMap;
use std::time::Instant;

use sysinfo::{MINIMUM_CPU_UPDATE_INTERVAL, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::process::descends_from;

pub struct CpuWatch {
    system: System,
    /// The server and this process.
    roots: [Pid; 2],
    since: Instant,
    own_millis: HashMap<Pid, u64>,
}

impl CpuWatch {
    pub(super) fn start(server: u32) -> Option<Self> {
        let roots = [server, std::process::id()].map(Pid::from_u32);
        let mut watch =
            Self { system: System::new().ok()?, roots, since: Instant::now(), own_millis: HashMap::new() };
        watch.own_millis = watch.refresh();
        Some(watch)
    }

    /// The mean number of cores that others kept busy since the start.
    ///
    /// Unknown after too short a time, or when one of the server's processes has gone, and its share with it.
    pub fn other_cores(mut self) -> Option<f64> {
        let elapsed = self.since.elapsed();
        let now = self.refresh();
        if elapsed < 5 * MINIMUM_CPU_UPDATE_INTERVAL || self.own_millis.keys().any(|id| !now.contains_key(id))
        {
            return None;
        }
        let own = now.values().sum::<u64>().saturating_sub(self.own_millis.values().sum());
        let busy = f64::from(self.system.global_cpu_usage()) / 100.0 * self.system.cpus().len() as f64;
        Some(((busy - own as f64 / elapsed.as_millis() as f64).max(0.0) * 100.0).round() / 100.0)
    }

    /// The CPU time so far of each process under the roots.
    fn refresh(&mut self) -> HashMap<Pid, u64> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        self.system.refresh_cpu_usage();
        let own =
            self.system.processes().iter().filter(|(id, _)| descends_from(&self.system, **id, &self.roots));
        own.map(|(id, process)| (*id, process.accumulated_cpu_time())).collect()
    }
}
