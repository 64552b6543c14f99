#!/bin/sh
# Runs a command with the roots of the driver that wait-for-driver found.
set -eu

read -r driver_source </run/gpuloom/driver-source
if [ "$driver_source" = container ]; then
  export IS_HOST_DRIVER=false NVIDIA_DRIVER_ROOT=/run/nvidia/driver DRIVER_ROOT_CTR_PATH=/driver-root
else
  export IS_HOST_DRIVER=true NVIDIA_DRIVER_ROOT=/ DRIVER_ROOT_CTR_PATH=/host
fi
export NVIDIA_DEV_ROOT="$NVIDIA_DRIVER_ROOT" DEV_ROOT_CTR_PATH="$DRIVER_ROOT_CTR_PATH"
# For the MIG manager: only a host's driver has services of the host using it.
export WITH_SHUTDOWN_HOST_GPU_CLIENTS="$IS_HOST_DRIVER"
# Such a directory holds only programs and libraries. The devices stay in the host's /dev.
if [ "$driver_source" = host ] && [ -n "${HOST_DRIVER_ROOT:-}" ]; then
  export NVIDIA_DRIVER_ROOT="$HOST_DRIVER_ROOT" DRIVER_ROOT_CTR_PATH="/host$HOST_DRIVER_ROOT"
  # The MIG manager would also partition from the host's root, whose loader does not find these libraries.
  export WITH_SHUTDOWN_HOST_GPU_CLIENTS=false
fi
exec "$@"
