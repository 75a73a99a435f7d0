//! This machine's CPU, memory, GPUs and operating system.

use nvml_wrapper::Nvml;
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

/// What could not be observed is absent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hardware {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cores: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_mib: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_memory_mib: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os: Option<String>,
}

impl Hardware {
    pub(super) fn observe() -> Self {
        let wanted = RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing())
            .with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(wanted).ok();
        // In a container, the limit is what the server can use.
        let memory = |system: &System| {
            system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)
        };
        let os = System::long_os_version().ok().zip(System::kernel_version().ok());
        Self {
            cpu: system.as_ref().and_then(|system| Some(system.cpus().first()?.brand().trim().to_owned())),
            cores: std::thread::available_parallelism().ok().map(usize::from),
            memory_mib: system.as_ref().map(|system| memory(system) >> 20),
            os: os.map(|(name, kernel)| format!("{name}, kernel {kernel}")),
            ..Self::nvidia().unwrap_or_default()
        }
    }

    fn nvidia() -> Option<Self> {
        let nvml = Nvml::init().ok()?;
        let devices: Vec<_> = (0..nvml.device_count().ok()?)
            .map(|index| nvml.device_by_index(index).ok())
            .collect::<Option<_>>()?;
        let names: Vec<String> = devices.iter().map(|device| device.name().ok()).collect::<Option<_>>()?;
        Some(Self {
            gpu: Some(if names.is_empty() { "none".to_owned() } else { names.join(" + ") }),
            gpu_memory_mib: devices.iter().map(|device| Some(device.memory_info().ok()?.total >> 20)).sum(),
            driver: nvml.sys_driver_version().ok(),
            ..Self::default()
        })
    }
}
