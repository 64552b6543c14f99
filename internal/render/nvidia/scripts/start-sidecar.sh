#!/bin/sh
# Runs a command that builds a module against the driver beside it.
. /gpuloom/wait.sh
. /gpuloom/packages.sh

driver_is_mounted() {
  [ -f /run/nvidia/validations/.driver-ctr-ready ] && [ -d /run/nvidia/driver/usr/src ] && return
  cause='the nvidia-driver container is not ready; see its log'
  return 1
}

wait_for 'the driver' driver_is_mounted
set -e
prepare_packages
exec "$@"
