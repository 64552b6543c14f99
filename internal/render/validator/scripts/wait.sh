# shellcheck shell=sh
# Bounded waits. A check is a function that fails with its reason in $cause.
set -u

# Process 1 would ignore the signal, and hold up whoever waits for this pod to go.
trap 'exit 143' TERM INT

# fail MESSAGE
fail() {
  printf '%s\n' "$1" >&2
  printf '%s\n' "$1" >/dev/termination-log
  exit 1
}

# wait_for WHAT CHECK
wait_for() {
  deadline=$(($(date +%s) + WAIT_SECONDS))
  cause='' logged=''
  until "$2"; do
    if [ "$(date +%s)" -ge "$deadline" ]; then
      fail "gave up waiting for $1 after $WAIT_SECONDS s: $cause"
    fi
    if [ "$cause" != "$logged" ]; then
      printf 'waiting for %s: %s\n' "$1" "$cause"
      logged=$cause
    fi
    sleep 1
  done
  printf 'done waiting for %s\n' "$1"
}

# idle keeps a container running for its probe.
idle() {
  while :; do
    sleep 3600 &
    wait
  done
}
