#!/bin/sh
# The driver manager would wait for the same without limit, and without saying why.
. /gpuloom/wait.sh

mofed_is_ready() {
  grep -qsx 0x15b3 /host/sys/bus/pci/devices/*/vendor || return 0 # No Mellanox card, so no RDMA here.
  if [ "$USE_HOST_MOFED" = true ]; then
    [ -d /host/sys/module/mlx5_core ] && [ -d /host/usr/src/ofa_kernel ] && return
    cause='the host lacks the module mlx5_core, or its sources in /usr/src/ofa_kernel'
  else
    [ -f /host/run/mellanox/drivers/.driver-ready ] && return
    cause="no MOFED container of NVIDIA's Network Operator is ready here; if the host has MOFED, set nvidia.driver.hostMOFED"
  fi
  return 1
}

wait_for MOFED mofed_is_ready
