// AMD's programs name five families of GPU that are newer than Debian 12's libdrm. The numbers are the kernel's.
#include_next <amdgpu_drm.h>

#define AMDGPU_FAMILY_GC_11_0_0 145
#define AMDGPU_FAMILY_GC_11_0_1 148
#define AMDGPU_FAMILY_GC_10_3_6 149
#define AMDGPU_FAMILY_GC_11_5_0 150
#define AMDGPU_FAMILY_GC_10_3_7 151
