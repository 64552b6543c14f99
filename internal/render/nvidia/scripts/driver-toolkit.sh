#!/bin/sh
# Runs in OpenShift's Driver Toolkit image: "check" only, or "build".
. /gpuloom/wait.sh

shared=/mnt/shared-nvidia-driver-toolkit
kernel=$(uname -r)

# NVIDIA's own script would sleep for ever here. After an exit the kubelet
# pulls again, and so finds the image stream's next image.
require_kernel() {
  [ -f "/lib/modules/$kernel/vmlinuz" ] ||
    fail "this Driver Toolkit image lacks the node's kernel $kernel; let the node finish its upgrade, or put the right image for its build in nvidia.driver.toolkitImages"
}

# The driver container then builds nothing, and never prepares the directory.
same_driver_is_loaded() {
  [ -f /sys/module/nvidia/refcnt ] && grep -qsxF "$DRIVER_CONFIG_DIGEST" /run/nvidia/nvidia-driver.state
}

sources_are_shared() {
  [ -f "$shared/dir_prepared" ] && return
  cause='the nvidia-driver container has not copied them; see its log'
  return 1
}

if [ "$1" = check ]; then
  # The pod outlives a reboot into a new kernel, and would reuse what it built for the old one.
  if [ -f "$shared/.kernel" ] && [ "$(cat "$shared/.kernel")" != "$kernel" ]; then
    rm -rf "${shared:?}"/*
  fi
  echo "$kernel" >"$shared/.kernel"
  same_driver_is_loaded || require_kernel
  exit
fi

while same_driver_is_loaded && ! sources_are_shared; do
  sleep 1
done
require_kernel
wait_for "the driver's sources" sources_are_shared
exec "$shared/ocp_dtk_entrypoint" dtk-build-driver
