# shellcheck shell=sh
# systemd knows a device by its link in /dev/char, and NVIDIA's driver makes
# none. Without them, running containers lose their GPUs at a daemon-reload.

# link_device NAME MAJOR MINOR
link_device() {
  [ -z "$2" ] || ln -sf "${NVIDIA_DEV_ROOT%/}/dev/$1" "/host-dev-char/$2:$3"
}

major() {
  awk -v name="$1" '$2 == name { print $1; exit }' /proc/devices
}

# link_caps PATTERN links MIG's devices, those of instances yet to be made included.
link_caps() {
  grep -Es "$1" /proc/driver/nvidia-caps/mig-minors | while read -r _ cap; do
    link_device "nvidia-caps/nvidia-cap$cap" "$caps" "$cap"
  done
}

link_devices() {
  link_device nvidiactl 195 255
  link_device nvidia-modeset 195 254
  link_device nvidia-uvm "$(major nvidia-uvm)" 0
  link_device nvidia-uvm-tools "$(major nvidia-uvm)" 1

  caps=$(major nvidia-caps)
  link_caps '^(config|monitor) '
  for device in "$DEV_ROOT_CTR_PATH"/dev/nvidia[0-9]*; do
    [ -e "$device" ] || continue
    link_device "${device##*/}" 195 "${device##*/nvidia}"
    link_caps "^gpu${device##*/nvidia}/"
  done
}
