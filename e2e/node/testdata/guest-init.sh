#!/bin/busybox sh
# shellcheck shell=sh
# The guest's process 1. It runs the command in /test on the real machine's files, which it sees read-only, and
# then resets the guest with no shutdown, as a power cut does. Only /mnt, which is a disk, can be written.
set -e
/bin/busybox --install -s /bin
mkdir -p /dev /real
mount -t devtmpfs dev /dev
for module in /modules/*; do
  insmod "$module" || true # One is only for some processors.
done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 real /real
mount /dev/vda /real/mnt -t ext4
mount -t devtmpfs dev /real/dev
mount -t proc proc /real/proc
mount -t sysfs sys /real/sys
mount -t cgroup2 cgroup /real/sys/fs/cgroup
for controller in cpu cpuset io memory pids; do
  echo "+$controller" >/real/sys/fs/cgroup/cgroup.subtree_control
done
mkdir -p /real/mnt/tmp
cp /bin/busybox /test /real/mnt/

exec switch_root /real /mnt/busybox sh -c '/mnt/busybox sh /mnt/test; echo "the test ended with $?"; /mnt/busybox reboot -f'
