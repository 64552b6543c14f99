# shellcheck shell=sh
# k3s and RKE2 write containerd's configuration at each start, with the handler
# if they find the toolkit's programs. So this pod writes none. A runtime of
# the spec's own that names no configuration is taken to do the same.

# The pods of the first release name a configuration even here, so the socket tells too.
is_k3s() {
  # shellcheck disable=SC3013 # BusyBox has -ef.
  [ "$runtime" = containerd ] && { [ -z "$RUNTIME_CONFIG" ] || [ "${RUNTIME_SOCKET%/*}" -ef /host/run/k3s/containerd ]; }
}

k3s_runs() {
  find_containerd || return
  read_command_line
  # If the process hides its arguments, its open database shows the data directory, unless that was moved apart.
  [ -n "$host_config" ] || host_config=$(find "/proc/$pid/fd" -type l -exec readlink {} \; 2>/dev/null |
    sed -n 's|/containerd/io\.containerd\.metadata\.v1\.bolt/meta\.db$|/etc/containerd/config.toml|p')
  for host_config in "$host_config" /var/lib/rancher/rke2/agent/etc/containerd/config.toml /var/lib/rancher/k3s/agent/etc/containerd/config.toml; do
    [ -f "$(under /host "$host_config")" ] && return
  done
  cause='containerd runs, but the configuration that its distribution wrote for it cannot be found'
  return 1
}

k3s_stage() {
  run_installer --no-runtime-config
  fingerprint=k3s
}

k3s_has_handler() {
  k3s_runs || return
  cause="its $host_config has no such handler"
  flatten <"$(under /host "$host_config")" | grep -qF ".runtimes.$handler."
}

# A new toolkit may clash with the user's template, and that must show now, while it can be undone.
k3s_is_current() {
  ! is_new_to_k3s && k3s_has_handler
}

k3s_restart() { containerd_restart "$1"; }

k3s_is_back() { containerd_is_back; }

k3s_withdraw() { :; }
