#!/bin/sh
set -eu
. /gpuloom/packages.sh

# What a killed pod left behind.
rm -f /run/nvidia/validations/.driver-ctr-ready /run/nvidia/validations/.driver-daemons-status
# The driver manager has finished with this.
rm -f /run/nvidia/gpuloom-kubectl

# Some images never write this file, so an earlier driver's digest would stay,
# and a return to that driver would keep the wrong modules.
if ! grep -qsxF "$DRIVER_CONFIG_DIGEST" /run/nvidia/nvidia-driver.state; then
  rm -f /run/nvidia/nvidia-driver.state
fi

prepare_packages
exec "$@"
