#!/bin/sh
# Proves what a host's own toolkit must do for nvidia.isolation. The container is not
# privileged, and has asked for every GPU in the way that the argument names.
. /gpuloom/wait.sh

# WSL and some Jetsons have no such device, but NVIDIA's runtime adds that program.
has_gpus() {
  [ -e /dev/nvidiactl ] || command -v nvidia-smi >/dev/null
}

case $1 in
variable)
  ! has_gpus || fail "nvidia.isolation does not hold: the host's toolkit gave GPUs to an unprivileged container that set NVIDIA_VISIBLE_DEVICES. Set $HOST_SETTING in its config.toml."
  echo 'NVIDIA_VISIBLE_DEVICES gave this container no GPU'
  ;;
mount)
  has_gpus || fail "under nvidia.isolation the plugin names a container's GPUs by volume mounts, which the host's toolkit ignores. Set $HOST_SETTING in its config.toml."
  echo 'a volume mount gave this container GPUs'
  ;;
esac
