//! This machine's CPU, memory, GPUs and operating system.

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::gpu::Nvidia;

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
    pub(super) fn observe(gpus: Option<&Nvidia>) -> Self {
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
            ..gpus.and_then(Nvidia::describe).unwrap_or_default()
        }
    }
}
