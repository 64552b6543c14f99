#!/bin/sh
# A stand-in for the driver container's program. It loads nothing: it writes what a loaded driver shows.
set -eu

if [ ! -d /sys/module/nvidia ]; then
  echo 'loading the modules'
  mkdir /sys/module/nvidia /sys/module/nvidia_uvm
  echo 1 >/sys/module/nvidia/refcnt
  echo 580.95.05 >/sys/module/nvidia/version
  printf 'Character devices:\n195 nvidia\n195 nvidiactl\n510 nvidia-uvm\n' >/proc/devices
fi
for device in nvidia0 nvidia1 nvidiactl; do
  # The real NVML makes these in any privileged container. The stand-in relies on the host's.
  for node in "/dev/$device" "/proc/1/root/dev/$device"; do
    [ -e "$node" ] || mknod -m 666 "$node" c 1 3
  done
done
echo "$DRIVER_CONFIG_DIGEST" >/run/nvidia/nvidia-driver.state
hostname >/pod-name

mkdir -p /run/nvidia/driver
mount --bind / /run/nvidia/driver
mount --bind /dev /run/nvidia/driver/dev

# As when a job holds the modules, a stop leaves them loaded and this root mounted.
trap 'exit 0' TERM
sleep 2147483647 &
wait
