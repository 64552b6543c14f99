# shellcheck shell=sh
# The running containerd: how it is found, restarted and seen to return.

# find_containerd sets $pid, $socket and $instance for the process that listens
# on the pod's socket. A host may run several, such as Docker's and k3s's.
find_containerd() {
  for pid in $(pidof containerd); do
    # shellcheck disable=SC2013 # Each word is INODE:PATH.
    for listener in $(awk '$4 == "00010000" && $8 ~ /^\// { print $7 ":" $8 }' "/proc/$pid/net/unix" 2>/dev/null); do
      socket=${listener#*:}
      [ "${socket##*/}" = "${RUNTIME_SOCKET##*/}" ] || continue
      # shellcheck disable=SC2010,SC3013 # Only ls shows the links' targets in one call. BusyBox has -ef.
      if [ "$(under "/proc/$pid/root" "$socket")" -ef "$RUNTIME_SOCKET" ] && ls -l "/proc/$pid/fd" 2>/dev/null | grep -qF "socket:[${listener%%:*}]"; then
        instance=$pid:${listener%%:*}
        return
      fi
    done
  done
  cause="no containerd listens on the socket that the spec's runtime names"
  return 1
}

# read_command_line sets $containerd to that process's program, and $host_config to its --config.
read_command_line() {
  containerd=${RUNTIME_EXECUTABLE_PATH:-$(tr '\0' '\n' <"/proc/$pid/cmdline" | head -n 1)}
  host_config=$(tr '\0=' '\n' <"/proc/$pid/cmdline" | awk 'last ~ /^--?c(onfig)?$/ { print; exit } { last = $0 }')
}

# containerd stays up when its CRI plugin fails, and the node is lost all the same.
cri_is_ok() {
  case $containerd in
  */*) set -- "${containerd%/*}/ctr" ;;
  *) set -- ctr ;;
  esac
  [ -z "${RUNTIME_CTR_PROGRAM:-}" ] || set -- "$RUNTIME_CTR_PROGRAM" ctr
  on_host "$@" --address "$socket" plugins ls 2>/dev/null | grep -Eq '^io\.containerd\.grpc\.v1 +cri +.* ok *$'
}

# study_containerd learns, while that still runs, how to start it and how to see that it is back.
study_containerd() {
  wait_for 'the container runtime' find_containerd
  studied=$instance
  service=$(grep -o '[^/]*\.service' "/proc/$pid/cgroup" | tail -n 1)
  asks_ctr=true
  if ! cri_is_ok; then
    asks_ctr=false
    echo "the host has no ctr that answers, so containerd's process will have to show that it is back"
  fi
}

# containerd_restart with-new-files|with-old-files
containerd_restart() {
  [ -n "${studied:-}" ] || study_containerd
  stopped='' stopped_at=$(date +%s) steady=''
  if distribution_restarts_containerd "$1"; then
    return
  fi
  if find_containerd; then
    stopped=$instance
  elif [ -n "$include" ]; then
    return 0 # k0s starts it again by itself, and a restart of that service may include the API server.
  fi
  if [ -z "$stopped" ] || [ "${RUNTIME_RESTART_MODE:-}" = systemd ]; then
    tell_systemd restart
  else
    kill -HUP "$pid" || true # It may just have crashed.
  fi
}

# tell_systemd start|restart does nothing on a host where containerd is not a service.
tell_systemd() {
  [ -n "$service" ] || return 0
  on_host systemctl reset-failed "$service" || true
  on_host systemctl --no-block "$1" "$service" || true
}

containerd_is_back() {
  if ! find_containerd || [ "$instance" = "$stopped" ]; then
    cause='no new containerd listens on its socket'
    # systemd takes the signal for a clean exit, after which only Restart=always starts a service again.
    if [ $(($(date +%s) - stopped_at)) -ge 10 ]; then
      stopped_at=$(date +%s)
      tell_systemd start
    fi
    return 1
  fi
  if [ "$instance" != "$steady" ]; then
    steady=$instance steady_since=$(date +%s)
  fi
  if [ $(($(date +%s) - steady_since)) -lt 3 ]; then
    cause='containerd keeps restarting'
    return 1
  fi
  if "$asks_ctr" && ! cri_is_ok; then
    cause="containerd runs, but its CRI plugin has failed"
    return 1
  fi
}
