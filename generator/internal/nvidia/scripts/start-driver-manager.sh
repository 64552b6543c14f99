#!/bin/sh
set -eu

# With eviction on, the manager ends by uncordoning the node, whoever cordoned
# it. After a reboot there is nothing to evict, so the cordon is not its own.
[ -f /sys/module/nvidia/refcnt ] || export ENABLE_GPU_POD_EVICTION=false
exec driver-manager uninstall_driver
