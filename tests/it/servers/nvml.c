/* A stand-in for NVIDIA's library: one card that draws 100 W, with the calling process on it.
   With CROWDED set, it is also hot, busy, and shared with the caller's parent. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef unsigned long long u64;
struct memory { unsigned version; u64 total, reserved, free, used; };
struct process { unsigned pid; u64 memory; unsigned instance, compute_instance; };

static int crowded(void) { return getenv("CROWDED") != NULL; }

int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *text, unsigned size) { snprintf(text, size, "570.1"); return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = (void *)1; return 0; }
int nvmlDeviceGetName(void *device, char *text, unsigned size) { snprintf(text, size, "Test Card"); return 0; }
int nvmlDeviceGetTemperature(void *device, int sensor, unsigned *degrees) { *degrees = crowded() ? 91 : 60; return 0; }
int nvmlDeviceGetUtilizationRates(void *device, unsigned *rates) { rates[0] = crowded() ? 80 : 0; return 0; }

/* 0x20 is thermal slowdown, and 0x4 the power limit. */
int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, u64 *reasons) { *reasons = crowded() ? 0x20 : 0x4; return 0; }

int nvmlDeviceGetMemoryInfo_v2(void *device, struct memory *memory) {
    memory->total = 8192ULL << 20;
    memory->used = 1500ULL << 20;
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, u64 *millijoules) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *millijoules = now.tv_sec * 100000ULL + now.tv_nsec / 10000;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *processes) {
    const int insufficient_size = 7;
    *count = crowded() ? 2 : 1;
    if (!processes) return insufficient_size;
    processes[0].pid = getpid();
    processes[1].pid = getppid();
    return 0;
}
