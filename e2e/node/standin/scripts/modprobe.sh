#!/bin/sh
# A stand-in for modprobe, which knows one module and loads nothing.
if [ "$1" != nvidia-uvm ] || [ -e /etc/no-uvm ]; then
  echo "modprobe: FATAL: Module $1 not found"
  exit 1
fi
mkdir -p /sys/module/nvidia_uvm
echo '510 nvidia-uvm' >>/proc/devices
