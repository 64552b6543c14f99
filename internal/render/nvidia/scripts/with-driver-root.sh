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
exec "$@"
