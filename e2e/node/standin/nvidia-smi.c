// A stand-in for `nvidia-smi -L`. Like the real one it is linked dynamically, and exits with NVML's error code.
#include "nvml.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  if (argc != 2 || strcmp(argv[1], "-L") != 0) {
    puts("the stand-in for nvidia-smi knows only -L");
    return 2;
  }
  int result = nvmlInit_v2();
  if (result != SUCCESS) {
    puts(nvmlErrorString(result));
    return result;
  }
  gpu_handle gpu;
  unsigned count = 0;
  for (; nvmlDeviceGetHandleByIndex_v2(count, &gpu) == SUCCESS; count++) {
    char name[96], uuid[96];
    nvmlDeviceGetName(gpu, name, sizeof name);
    nvmlDeviceGetUUID(gpu, uuid, sizeof uuid);
    printf("GPU %u: %s (UUID: %s)\n", count, name, uuid);
  }
  return count > 0 ? SUCCESS : NOT_FOUND;
}
