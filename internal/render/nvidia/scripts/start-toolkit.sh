#!/bin/sh
# Installs NVIDIA's toolkit on the host, and gives the container runtime the
# handler nvidia. With the argument "ready" it is the readiness probe.
#
# NVIDIA's installer would write the runtime's configuration and restart it
# unchecked. Here it writes only to a stage. The host changes once its own
# runtime has accepted the staged files, and changes back if the runtime does
# not return.
#
# Each kind of runtime brings these functions, after its name:
#   _runs         checks that it is up, and learns where its files are
#   _stage        runs the installer, proves the result, and sets $fingerprint
#   _has_handler  checks that the running runtime has the handler
#   _is_current   checks that a restart would change nothing
#   _restart      asks for a restart
#   _is_back      checks that it serves again, after _restart
#   _withdraw     tidies the host when the pod stops
. /gpuloom/wait.sh
. /gpuloom/driver.sh
. /gpuloom/parts/device-links.sh
. /gpuloom/parts/toolkit-files.sh
. /gpuloom/parts/containerd-process.sh
. /gpuloom/parts/containerd-config.sh
. /gpuloom/parts/containerd-generated.sh
. /gpuloom/parts/k3s.sh
. /gpuloom/parts/crio.sh

# The pods of earlier releases do not set this.
: "${WAIT_SECONDS:=120}"
installed=$work/installed
last_failure=$notes/last-failure

runtime=${RUNTIME:?}
if is_k3s; then
  runtime=k3s
fi

# holds_in_time CHECK is wait_for without the exit.
holds_in_time() {
  deadline=$(($(date +%s) + WAIT_SECONDS))
  until "$1"; do
    [ "$(date +%s)" -lt "$deadline" ] || return 1
    sleep 1
  done
}

# shellcheck disable=SC2329 # holds_in_time calls it.
is_back_with_handler() {
  "${runtime}_is_back" && "${runtime}_has_handler"
}

restart_or_undo() {
  # Some versions of containerd stop a container that restarts them in its first moments.
  sleep 5
  echo "restarting $runtime"
  "${runtime}_restart" with-new-files
  holds_in_time is_back_with_handler && return

  failure="$runtime did not come back with the handler $handler in $WAIT_SECONDS s: $cause"
  restore_files
  printf '%s\n' "$failure; the earlier files are restored"
  if files_have_changed || ! "${runtime}_is_back"; then
    "${runtime}_restart" with-old-files
  fi
  if holds_in_time "${runtime}_is_back"; then
    failure="$failure. The earlier files are restored, and it runs again."
  else
    failure="$failure. The earlier files are restored, but it has not returned: $cause."
  fi
  failure="$failure Read its log on the node, and delete this pod to try again."
  printf '%s\n%s\n' "$(hostname) $fingerprint" "$failure" >"$last_failure"
  fail "$failure"
}

# The kubelet starts a failed container again, and each try would be another outage.
refuse_a_second_try() {
  if [ "$(head -n 1 "$last_failure" 2>/dev/null)" = "$(hostname) $fingerprint" ]; then
    fail "$(tail -n +2 "$last_failure")"
  fi
}

install_toolkit() {
  withdraw_cdi_spec
  wait_for 'the container runtime' "${runtime}_runs"
  prepare_stage
  "${runtime}_stage"
  refuse_a_second_try

  trap restore_files EXIT
  publish_files
  if ! "${runtime}_is_current"; then
    if [ "${RUNTIME_RESTART_MODE:-}" = none ]; then
      trap - EXIT
      wait_for "someone else to restart $runtime" "${runtime}_has_handler"
    else
      restart_or_undo
    fi
  fi
  trap - EXIT
  publish_cdi_spec
  touch "$installed"
  echo "$runtime has the handler $handler"
}

# Someone may replace the runtime's configuration and restart it. A new container then installs again.
watch_handler() {
  trap 'withdraw_cdi_spec; "${runtime}_withdraw"; exit 0' TERM INT
  misses=0
  while [ "$misses" -lt 3 ]; do
    sleep 10 &
    wait $!
    if ! "${runtime}_runs" || "${runtime}_has_handler"; then
      misses=0
    else
      misses=$((misses + 1))
    fi
  done
  fail "$runtime has lost the handler $handler: $cause"
}

# A patch can tell the installer to leave the runtime alone, and then there is nothing to guard.
leaves_runtime_alone() {
  [ "${ENABLE_NRI_PLUGIN:-}" = true ] || [ "${NO_RUNTIME_CONFIG:-}" = true ]
}

if [ "${1:-}" = ready ]; then
  cause='the toolkit is not installed yet'
  [ -f "$installed" ] && { leaves_runtime_alone || { "${runtime}_runs" && "${runtime}_has_handler"; }; } && exit
  printf '%s\n' "$cause"
  exit 1
fi

set -e
rm -rf "$work"
mkdir -p "$work"
wait_for 'the module nvidia-uvm' uvm_is_loaded
link_devices
if leaves_runtime_alone; then
  touch "$installed"
  exec nvidia-ctk-installer
fi
install_toolkit
watch_handler
