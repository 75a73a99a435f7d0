//! Samples the GPUs through a visit, on a thread that keeps no request's time.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::{GpuUse, Gpus, Reading, Throttle};
use crate::environment::process::Owner;
use crate::suite::Mode;

const INTERVAL: Duration = Duration::from_millis(500);

type OwnerOf = Box<dyn FnMut(u32) -> Owner + Send>;

pub struct GpuWatch {
    log: Arc<Mutex<Log>>,
    /// Dropping it ends the thread.
    _running: mpsc::Sender<()>,
}

struct Log {
    gpus: Arc<dyn Gpus>,
    owner_of: OwnerOf,
    owners: HashMap<u32, Owner>,
    devices: Vec<DeviceLog>,
    /// Whose requests are in flight.
    mode: Option<Mode>,
}

#[derive(Default)]
struct DeviceLog {
    held_server: bool,
    peak_memory_mib: Option<u64>,
    peak_temperature_c: Option<u32>,
    throttled: BTreeSet<Throttle>,
    /// How many samples saw each other user.
    others: HashMap<u32, u32>,
    counter_mj: Option<u64>,
    energy_mj: BTreeMap<Option<Mode>, u64>,
    /// The counter could not be read, or was reset.
    energy_is_lost: bool,
}

impl GpuWatch {
    pub(in crate::environment) fn start(gpus: Arc<dyn Gpus>, owner_of: OwnerOf) -> Self {
        let mut log = Log { gpus, owner_of, owners: HashMap::new(), devices: Vec::new(), mode: None };
        log.sample();
        let (log, (running, stopped)) = (Arc::new(Mutex::new(log)), mpsc::channel());
        let shared = Arc::clone(&log);
        std::thread::spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                lock(&shared).sample();
            }
        });
        Self { log, _running: running }
    }

    /// Charges the energy from now on to a mode's requests, or to none.
    pub fn charge(&self, mode: Option<Mode>) {
        let mut log = lock(&self.log);
        log.sample();
        log.mode = mode;
    }

    /// Nothing, unless the server was seen on a GPU or says that its model is on one.
    pub fn finish(self, model_is_on_gpu: bool) -> Option<GpuUse> {
        let mut log = lock(&self.log);
        log.sample();
        let is_attributed = log.devices.iter().any(|device| device.held_server);
        let counts = |device: &&DeviceLog| device.held_server || (!is_attributed && model_is_on_gpu);
        let devices: Vec<&DeviceLog> = log.devices.iter().filter(counts).collect();
        let name = |(id, &sightings): (&u32, &u32)| match &log.owners[id] {
            Owner::Other(name) => Some(name.clone()),
            // Seen once, it may be a helper of the server that ended before we could ask whose it was.
            _ => (sightings > 1).then(|| format!("process {id}")),
        };
        let mut energy: BTreeMap<Option<Mode>, u64> = BTreeMap::new();
        if devices.iter().all(|device| !device.energy_is_lost) {
            for (mode, spent) in devices.iter().flat_map(|device| &device.energy_mj) {
                *energy.entry(*mode).or_default() += spent;
            }
        }
        (!devices.is_empty()).then(|| GpuUse {
            peak_memory_mib: devices.iter().map(|device| device.peak_memory_mib).sum(),
            peak_temperature_c: devices.iter().filter_map(|device| device.peak_temperature_c).max(),
            throttled: devices.iter().flat_map(|device| &device.throttled).copied().collect(),
            other_processes: is_attributed
                .then(|| devices.iter().flat_map(|device| &device.others).filter_map(name).collect()),
            energy_mj: Some(energy.values().sum()).filter(|&spent| spent > 0),
            mode_energy_mj: energy.into_iter().filter_map(|(mode, spent)| Some((mode?, spent))).collect(),
        })
    }
}

fn lock(log: &Mutex<Log>) -> MutexGuard<'_, Log> {
    log.lock().expect("sampling does not panic")
}

impl Log {
    fn sample(&mut self) {
        let readings = self.gpus.read();
        self.devices.resize_with(readings.len(), DeviceLog::default);
        for (device, reading) in self.devices.iter_mut().zip(readings) {
            for holder in &reading.processes {
                match self.owners.entry(holder.id).or_insert_with(|| (self.owner_of)(holder.id)) {
                    Owner::Server => device.held_server = true,
                    _ if holder.is_user => *device.others.entry(holder.id).or_default() += 1,
                    _ => {}
                }
            }
            device.absorb(reading, self.mode);
        }
    }
}

impl DeviceLog {
    fn absorb(&mut self, reading: Reading, mode: Option<Mode>) {
        self.peak_memory_mib = self.peak_memory_mib.max(reading.memory_mib);
        self.peak_temperature_c = self.peak_temperature_c.max(reading.temperature_c);
        self.throttled.extend(reading.throttled);
        match reading.energy_mj.and_then(|now| now.checked_sub(self.counter_mj.unwrap_or(now))) {
            Some(spent) => *self.energy_mj.entry(mode).or_default() += spent,
            None => self.energy_is_lost = true,
        }
        self.counter_mj = reading.energy_mj;
    }
}

#[cfg(test)]
mod tests {
    use super::super::Holder;
    use super::*;

    const SERVER: Holder = Holder { id: 1, is_user: true };
    const TRAINER: Holder = Holder { id: 2, is_user: true };
    const DESKTOP: Holder = Holder { id: 3, is_user: false };
    const HIDDEN: Holder = Holder { id: 4, is_user: true };

    impl Gpus for Mutex<Vec<Reading>> {
        fn read(&self) -> Vec<Reading> {
            self.lock().unwrap().clone()
        }
    }

    fn watch(devices: &[&[Holder]]) -> (Arc<Mutex<Vec<Reading>>>, GpuWatch) {
        let reading = |processes: &&[Holder]| Reading {
            memory_mib: Some(500),
            energy_mj: Some(1000),
            processes: processes.to_vec(),
            ..Reading::default()
        };
        let gpus = Arc::new(Mutex::new(devices.iter().map(reading).collect::<Vec<_>>()));
        let owner_of = |id| match id {
            1 => Owner::Server,
            4 => Owner::Unseen,
            _ => Owner::Other(format!("name-{id}")),
        };
        (Arc::clone(&gpus), GpuWatch::start(gpus, Box::new(owner_of)))
    }

    #[test]
    fn a_mode_is_charged_only_for_its_own_requests_on_the_servers_own_device() {
        let (gpus, watch) = watch(&[&[SERVER, DESKTOP], &[TRAINER]]);
        let spend = |mj, memory_mib| {
            for device in gpus.lock().unwrap().iter_mut() {
                (device.energy_mj, device.memory_mib) =
                    (device.energy_mj.map(|so_far| so_far + mj), memory_mib);
            }
        };
        for (mj, memory, next) in
            [(7, 900, Some(Mode::Free)), (20, 4000, None), (5, 800, Some(Mode::Constrained))]
        {
            spend(mj, Some(memory));
            watch.charge(next);
        }
        spend(300, Some(700));
        let used = watch.finish(true).unwrap();
        assert_eq!(used.mode_energy_mj, [(Mode::Free, 20), (Mode::Constrained, 300)].into());
        assert_eq!(
            (used.energy_mj, used.peak_memory_mib, used.peak_temperature_c),
            (Some(332), Some(4000), None)
        );
        assert_eq!(used.other_processes, Some(BTreeSet::new()));
    }

    #[test]
    fn other_users_are_named_and_throttling_is_kept_after_it_ends() {
        let (gpus, watch) = watch(&[&[SERVER, TRAINER, HIDDEN]]);
        gpus.lock().unwrap()[0].throttled = vec![Throttle::Heat];
        watch.charge(None);
        gpus.lock().unwrap()[0].throttled.clear();
        let used = watch.finish(true).unwrap();
        assert!(used.was_slowed() && used.was_shared());
        assert_eq!(Vec::from_iter(used.other_processes.unwrap()), ["name-2", "process 4"]);
    }

    #[test]
    fn a_server_on_the_cpu_has_no_figures_and_one_in_a_container_blames_nobody() {
        assert_eq!(watch(&[&[TRAINER]]).1.finish(false), None);
        let used = watch(&[&[HIDDEN]]).1.finish(true).unwrap();
        assert_eq!((used.peak_memory_mib, used.other_processes), (Some(500), None));
    }

    #[test]
    fn a_counter_that_is_missing_or_reset_gives_no_energy() {
        for broken in [None, Some(3)] {
            let (gpus, watch) = watch(&[&[SERVER]]);
            watch.charge(Some(Mode::Free));
            gpus.lock().unwrap()[0].energy_mj = broken;
            watch.charge(Some(Mode::Free));
            gpus.lock().unwrap()[0].energy_mj = Some(5000);
            let used = watch.finish(true).unwrap();
            assert_eq!((used.energy_mj, used.mode_energy_mj.len()), (None, 0));
        }
    }
}
