// A stand-in for libnvidia-ml.so.1, with the calls that the device plugin, GFD and the DRA driver make for a Tesla T4.
//
// The driver is loaded while /dev/nvidiactl opens, and GPU N is there while /dev/nvidiaN does. So a container
// sees only the GPUs that it was given.
#include "nvml.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct gpu {
  unsigned minor; // also its PCI slot
  const char *path, *uuid;
};

static const struct gpu gpus[] = {
    {0, "/dev/nvidia0", "GPU-00000000-0000-4000-8000-000000000000"},
    {1, "/dev/nvidia1", "GPU-11111111-1111-4111-8111-111111111111"},
};

struct pci_info {
  char short_bus_id[16];
  unsigned domain, bus, slot, device_id, subsystem_id;
  char bus_id[32];
};

struct memory {
  unsigned long long total, free, used;
};

struct fabric_info {
  unsigned char cluster_uuid[16];
  int status;
  unsigned clique;
  unsigned char state;
};

static int opens(const char *path) {
  int fd = open(path, O_RDWR | O_CLOEXEC);
  return fd >= 0 && close(fd) == 0;
}

static int answer(char *buffer, unsigned size, const char *text) {
  snprintf(buffer, size, "%s", text);
  return SUCCESS;
}

// The driver

int nvmlInit_v2(void) { return opens("/dev/nvidiactl") ? SUCCESS : DRIVER_NOT_LOADED; }

int nvmlInitWithFlags(unsigned flags) { return nvmlInit_v2(); }

int nvmlShutdown(void) { return SUCCESS; }

const char *nvmlErrorString(int result) {
  return result == DRIVER_NOT_LOADED ? "the driver is not loaded" : "the stand-in for NVML has no answer";
}

int nvmlSystemGetDriverVersion(char *version, unsigned size) { return answer(version, size, "580.95.05"); }

int nvmlSystemGetCudaDriverVersion(int *version) {
  *version = 13000;
  return SUCCESS;
}

// Finding GPUs

int nvmlDeviceGetHandleByIndex_v2(unsigned index, gpu_handle *gpu) {
  for (unsigned i = 0; i < sizeof gpus / sizeof *gpus; i++) {
    if (opens(gpus[i].path) && index-- == 0) {
      *gpu = &gpus[i];
      return SUCCESS;
    }
  }
  return NOT_FOUND;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
  gpu_handle gpu;
  *count = 0;
  while (nvmlDeviceGetHandleByIndex_v2(*count, &gpu) == SUCCESS) ++*count;
  return SUCCESS;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, gpu_handle *gpu) {
  for (unsigned i = 0; nvmlDeviceGetHandleByIndex_v2(i, gpu) == SUCCESS; i++) {
    if (strcmp((*gpu)->uuid, uuid) == 0) return SUCCESS;
  }
  return NOT_FOUND;
}

int nvmlDeviceGetIndex(gpu_handle gpu, unsigned *index) {
  gpu_handle other;
  for (*index = 0; nvmlDeviceGetHandleByIndex_v2(*index, &other) == SUCCESS; ++*index) {
    if (other == gpu) return SUCCESS;
  }
  return NOT_FOUND;
}

// Describing a GPU

int nvmlDeviceGetName(gpu_handle gpu, char *name, unsigned size) { return answer(name, size, "Tesla T4"); }

int nvmlDeviceGetUUID(gpu_handle gpu, char *uuid, unsigned size) { return answer(uuid, size, gpu->uuid); }

int nvmlDeviceGetMinorNumber(gpu_handle gpu, unsigned *minor) {
  *minor = gpu->minor;
  return SUCCESS;
}

int nvmlDeviceGetPciInfo_v3(gpu_handle gpu, struct pci_info *info) {
  *info = (struct pci_info){.slot = gpu->minor, .device_id = 0x1eb810de};
  snprintf(info->bus_id, sizeof info->bus_id, "00000000:00:%02X.0", gpu->minor);
  return SUCCESS;
}

int nvmlDeviceGetMemoryInfo(gpu_handle gpu, struct memory *memory) {
  *memory = (struct memory){.total = 15360ULL << 20, .free = 15360ULL << 20};
  return SUCCESS;
}

int nvmlDeviceGetCudaComputeCapability(gpu_handle gpu, int *major, int *minor) {
  *major = 7;
  *minor = 5;
  return SUCCESS;
}

int nvmlDeviceGetArchitecture(gpu_handle gpu, unsigned *architecture) {
  *architecture = 6; // Turing
  return SUCCESS;
}

int nvmlDeviceGetBrand(gpu_handle gpu, int *brand) {
  *brand = 2; // Tesla
  return SUCCESS;
}

int nvmlDeviceIsMigDeviceHandle(gpu_handle gpu, unsigned *is_mig) {
  *is_mig = 0;
  return SUCCESS;
}

int nvmlDeviceGetTopologyCommonAncestor(gpu_handle a, gpu_handle b, int *level) {
  *level = 30; // a host bridge
  return SUCCESS;
}

int nvmlDeviceGetMigMode(gpu_handle gpu, unsigned *current, unsigned *pending) { return NOT_SUPPORTED; }

int nvmlDeviceGetGpuInstanceProfileInfo(gpu_handle gpu, unsigned profile, void *info) { return NOT_SUPPORTED; }

int nvmlDeviceGetNvLinkState(gpu_handle gpu, unsigned link, int *active) { return NOT_SUPPORTED; }

// The GPUs are in a rack's NVLink fabric while this file exists.
int nvmlDeviceGetGpuFabricInfo(gpu_handle gpu, struct fabric_info *info) {
  if (access("/sys/module/nvidia/fabric", F_OK) != 0) return NOT_SUPPORTED;
  *info = (struct fabric_info){.status = SUCCESS, .clique = 7, .state = 3}; // Its registration is complete.
  memset(info->cluster_uuid, 0xaa, sizeof info->cluster_uuid);
  return SUCCESS;
}

// Health events, of which there are none

int nvmlEventSetCreate(void **set) {
  *set = NULL;
  return SUCCESS;
}

int nvmlEventSetFree(void *set) { return SUCCESS; }

int nvmlDeviceGetSupportedEventTypes(gpu_handle gpu, unsigned long long *types) {
  *types = ~0ULL;
  return SUCCESS;
}

int nvmlDeviceRegisterEvents(gpu_handle gpu, unsigned long long types, void *set) { return SUCCESS; }

int nvmlEventSetWait_v2(void *set, void *event, unsigned milliseconds) {
  usleep(milliseconds * 1000);
  return TIMEOUT;
}
