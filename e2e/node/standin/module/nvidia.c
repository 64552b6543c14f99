// A stand-in for the module of that name.
#define NAME "nvidia"
#define MAJOR_NUMBER 195
#include "device.h"
