// The part of NVML's interface that the stand-in programs share with the stand-in library.
enum { SUCCESS = 0, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, TIMEOUT = 10 };

typedef const struct gpu *gpu_handle;

int nvmlInit_v2(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetCount_v2(unsigned *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned index, gpu_handle *gpu);
int nvmlDeviceGetName(gpu_handle gpu, char *name, unsigned size);
int nvmlDeviceGetUUID(gpu_handle gpu, char *uuid, unsigned size);
