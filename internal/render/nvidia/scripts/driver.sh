# shellcheck shell=sh
. /gpuloom/host-driver.sh
. /gpuloom/toolkit-spec.sh

state=/run/gpuloom
validations=/host/run/nvidia/validations
# Doubles after each hang: a cold server with many GPUs is slow to answer.
smi_seconds=${CHECK_SECONDS:-10}

# smi_answers ROOT PATH [LIBRARIES] runs nvidia-smi with no help from a shell in ROOT.
# It does not wait for a killed one, which a wedged driver can hold for ever.
smi_answers() {
  LD_LIBRARY_PATH=${3:-${LD_LIBRARY_PATH:-}} chroot "$1" "$2" -L >"$state/smi-output" 2>&1 &
  smi=$! tenths=0
  while kill -0 "$smi" 2>/dev/null; do
    if [ "$tenths" -ge $((smi_seconds * 10)) ]; then
      kill -KILL "$smi"
      cause="$2 hung for $smi_seconds s"
      [ "$smi_seconds" -ge 80 ] || smi_seconds=$((smi_seconds * 2))
      return 1
    fi
    sleep 0.1
    tenths=$((tenths + 1))
  done
  wait "$smi" && return
  cause="$2 exited $?: $(head -n 2 "$state/smi-output" | tr '\n' ' ')"
  return 1
}

host_driver_answers() {
  if ! find_host_smi; then
    cause="there is no nvidia-smi at $HOST_SMI_PATHS"
    return 1
  fi
  # The host's loader knows nothing of a driver that has a directory of its own.
  smi_answers /host "$host_smi" ${HOST_DRIVER_ROOT:+"$HOST_DRIVER_ROOT/lib64"}
}

# A killed pod leaves its markers behind, so they are never proof alone.
driver_container_answers() {
  if [ ! -f "$validations/.driver-ctr-ready" ]; then
    cause='no nvidia-driver pod is ready on this node'
    return 1
  fi
  if grep -qs NotReady "$validations/.driver-daemons-status"; then
    cause='its daemons are still starting'
    return 1
  fi
  for module in ${EXTRA_MODULES:-}; do
    if [ ! -d "/host/sys/module/$module" ]; then
      cause="its sidecar has not loaded $module"
      return 1
    fi
  done
  smi_answers /host/run/nvidia/driver /usr/bin/nvidia-smi
}

# Every permitted source on every call: a host's driver may load minutes after boot.
some_driver_answers() {
  container_cause=''
  if [ "$DRIVER_MODE" = container ]; then
    driver_source=container
    driver_container_answers && return
    container_cause="driver container: $cause; "
  fi
  driver_source=host
  host_driver_answers && return
  cause="${container_cause}host: $cause"
  return 1
}

# A host loads this module only when CUDA first runs, but a CDI spec must name its devices.
uvm_is_loaded() {
  grep -qs ' nvidia-uvm$' /proc/devices && return
  said=$(timeout 60 chroot /host /sbin/modprobe nvidia-uvm 2>&1)
  cause="the driver answers, but the module nvidia-uvm is not loaded; have the host load it at boot. modprobe said: $said"
  grep -qs ' nvidia-uvm$' /proc/devices
}

# Loading the module makes no device nodes. The DRA driver would then hand out GPUs without them, and say nothing.
uvm_has_devices() {
  dev=/host/dev
  [ "$driver_source" = host ] || dev=/host/run/nvidia/driver/dev
  uvm_major=$(awk '$2 == "nvidia-uvm" { print $1 }' /proc/devices)
  for device in nvidia-uvm:0 nvidia-uvm-tools:1; do
    [ -e "$dev/${device%:*}" ] && continue
    cause="the driver answers, but $(mknod -m 666 "$dev/${device%:*}" c "$uvm_major" "${device#*:}" 2>&1)"
    [ -e "$dev/${device%:*}" ] || return
  done
}

# Without a current description the runtime cannot create the pod's next container.
toolkit_is_installed() {
  [ -f "$toolkit_spec" ] && ! toolkit_spec_is_stale && return
  cause='the driver answers, but the nvidia-toolkit pod has not finished on this node'
  return 1
}

driver_answers() {
  some_driver_answers || return
  if [ "${NEEDS_UVM:-false}" = true ]; then
    uvm_is_loaded && uvm_has_devices || return
  fi
  if [ "${NEEDS_TOOLKIT_POD:-false}" = true ]; then
    toolkit_is_installed || return
  fi
  if [ "${NEEDS_MIG_DEVICES:-false}" = true ] && ! grep -q '^ *MIG ' "$state/smi-output"; then
    cause='the driver answers, but the nvidia-mig-manager pod has not partitioned the GPUs'
    return 1
  fi
  echo "$driver_source" >"$state/driver-source"
}
