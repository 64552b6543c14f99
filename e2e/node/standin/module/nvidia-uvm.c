// A stand-in for the module of that name. The kernel chooses its major number.
#define NAME "nvidia-uvm"
#define MAJOR_NUMBER 0
#include "device.h"
