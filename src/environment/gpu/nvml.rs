//! NVIDIA's management library, which is loaded at run time where a driver has installed it.

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::TemperatureSensor;
use nvml_wrapper::{Device, Nvml};

use super::{Gpus, Holder, Reading, Throttle, WORKING_PERCENT};
use crate::environment::Hardware;

pub struct Nvidia {
    nvml: Nvml,
    count: u32,
}

impl Nvidia {
    pub fn load() -> Option<Self> {
        let nvml = Nvml::init().ok()?;
        Some(Self { count: nvml.device_count().ok()?, nvml })
    }

    /// The GPUs' part of the hardware.
    pub fn describe(&self) -> Option<Hardware> {
        let devices: Vec<Device> = self.devices().collect::<Option<_>>()?;
        let names: Vec<String> = devices.iter().map(|device| device.name().ok()).collect::<Option<_>>()?;
        Some(Hardware {
            gpu: Some(if names.is_empty() { "none".to_owned() } else { names.join(" + ") }),
            gpu_memory_mib: devices.iter().map(|device| Some(device.memory_info().ok()?.total >> 20)).sum(),
            driver: self.nvml.sys_driver_version().ok(),
            ..Hardware::default()
        })
    }

    fn devices(&self) -> impl Iterator<Item = Option<Device<'_>>> {
        (0..self.count).map(|index| self.nvml.device_by_index(index).ok())
    }
}

impl Gpus for Nvidia {
    fn read(&self) -> Vec<Reading> {
        self.devices().map(|device| device.as_ref().map_or_default(read)).collect()
    }
}

fn read(device: &Device) -> Reading {
    let reasons = device.current_throttle_reasons().unwrap_or(ThrottleReasons::empty());
    let meanings = [
        (ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN, Throttle::Heat),
        (ThrottleReasons::HW_SLOWDOWN | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN, Throttle::Hardware),
        (ThrottleReasons::SW_POWER_CAP, Throttle::PowerLimit),
    ];
    Reading {
        memory_mib: device.memory_info().ok().map(|memory| memory.used >> 20),
        temperature_c: device.temperature(TemperatureSensor::Gpu).ok(),
        busy_percent: device.utilization_rates().ok().map(|rates| rates.gpu),
        throttled: meanings.iter().filter(|(bits, _)| reasons.intersects(*bits)).map(|pair| pair.1).collect(),
        energy_mj: device.total_energy_consumption().ok(),
        processes: holders(device),
    }
}

fn holders(device: &Device) -> Vec<Holder> {
    let a_second_ago = (chrono::Utc::now().timestamp_micros() - 1_000_000).cast_unsigned();
    let samples = device.process_utilization_stats(a_second_ago).unwrap_or_default();
    let works = |id| samples.iter().any(|sample| sample.pid == id && sample.sm_util >= WORKING_PERCENT);
    let computing = device.running_compute_processes().unwrap_or_default();
    let drawing = device.running_graphics_processes().unwrap_or_default();
    (computing.iter().map(|process| Holder { id: process.pid, is_user: true }))
        .chain(drawing.iter().map(|process| Holder { id: process.pid, is_user: works(process.pid) }))
        .collect()
}
