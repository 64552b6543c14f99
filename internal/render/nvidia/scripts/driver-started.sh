#!/bin/sh
# The driver container's startup probe. It leaves the marker that other pods look for.
set -eu

validations=/run/nvidia/validations

if [ ! -f /sys/module/nvidia/refcnt ]; then
  echo 'the nvidia module is not loaded yet'
  exit 1
fi
if grep -qs NotReady "$validations/.driver-daemons-status"; then
  echo "the driver's daemons are still starting"
  exit 1
fi
nvidia-smi -L

mkdir -p "$validations"
touch "$validations/.driver-ctr-ready"
