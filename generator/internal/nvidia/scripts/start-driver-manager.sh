#!/bin/sh
set -eu

# With eviction on, the manager ends by uncordoning the node, whoever cordoned
# it. With no module there is nothing to evict, and a cordon is likely someone's
# own. One that an interrupted manager left stays too, which is the safer error.
[ -f /sys/module/nvidia/refcnt ] || export ENABLE_GPU_POD_EVICTION=false

# The Driver Toolkit builds these only with the driver, so a lost one calls for a whole reload.
for module in ${EXTRA_MODULES:-}; do
  [ -d "/sys/module/$module" ] || rm -f /run/nvidia/nvidia-driver.state
done

exec driver-manager uninstall_driver
