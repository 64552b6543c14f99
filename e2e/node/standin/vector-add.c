// A stand-in for the CUDA sample. It computes nothing: it passes if the driver's library was injected and a GPU opens.
#include "nvml.h"

#include <stdio.h>

int main(void) {
  gpu_handle gpu;
  int result = nvmlInit_v2();
  if (result == SUCCESS) result = nvmlDeviceGetHandleByIndex_v2(0, &gpu);
  puts(result == SUCCESS ? "a GPU opens" : nvmlErrorString(result));
  return result != SUCCESS;
}
