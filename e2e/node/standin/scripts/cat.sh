#!/bin/sh
# NVIDIA's runtime asks cat for /proc/modules. This answers for the fake host's modules, and not the real kernel's.
[ "${1:-}" = /proc/modules ] || exec busybox cat "$@"
for module in /sys/module/*; do
  echo "${module##*/} 16384 0 - Live 0x0000000000000000"
done
