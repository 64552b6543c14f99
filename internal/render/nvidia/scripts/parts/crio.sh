# shellcheck shell=sh
# CRI-O, which systemd restarts, and which can tell its own settings.

crio_runs() {
  host_config_dir=${host_drop_in_dir%/*}
  cause="'crio status config' gets no answer on the host; check that the spec's runtime is this node's"
  # Before 1.28 it was a program of its own.
  settings=$(on_host "${RUNTIME_EXECUTABLE_PATH:-crio}" status config 2>/dev/null || on_host crio-status config 2>/dev/null)
}

crio_stage() {
  stage_configuration
  run_installer --drop-in-config="$staged_drop_in"
  # Up to 1.30, CRI-O reports this list in a new order after each start. It works the list out by itself.
  sed -i '/^ *DisallowedAnnotations = /d' "$staged_drop_in"
  on_stage chroot /host "${RUNTIME_EXECUTABLE_PATH:-crio}" config >/dev/null 2>"$work/errors" ||
    refuse "CRI-O rejects its configuration with the toolkit's drop-in: $(tail -n 1 "$work/errors")"
  fingerprint=$(md5sum <"$staged_drop_in")
  cmp -s "$staged_drop_in" "$drop_in" && had_drop_in=true || had_drop_in=false
}

crio_has_handler() {
  crio_runs || return
  cause='it runs without that handler'
  echo "$settings" | flatten | grep -qF ".runtimes.$handler.runtime_path = $programs/"
}

crio_is_current() {
  "$had_drop_in" && crio_has_handler
}

crio_restart() {
  on_host systemctl reset-failed crio || true
  on_host systemctl restart crio || true # crio_is_back gives the verdict.
}

crio_is_back() { crio_runs; }

# The drop-in stays. A CRI-O that restarts without a handler cannot stop the pods that use it.
crio_withdraw() { :; }
