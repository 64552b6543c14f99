#!/bin/sh
# Gives each change of the node's label a new process of the MIG manager. One that has changed a layout before does not
# undo its work after a failure: it leaves the plugin paused, and on a host's driver it can leave the kubelet stopped.
set -u

# Passes the manager's log on. It succeeds if it stopped the manager at the start of a second change.
relay() {
  changes=0
  while IFS= read -r line; do
    case $line in
      'gpuloom-process '*)
        process=${line#* }
        continue
        ;;
      *'Updating to MIG config'*) changes=$((changes + 1)) ;;
    esac
    if [ "$changes" -gt 1 ]; then
      kill "$process"
      return 0
    fi
    printf '%s\n' "$line"
  done
  return 1
}

while {
  "$@" 2>&1 &
  echo "gpuloom-process $!"
  wait
} | relay; do
  echo 'the label has changed, so a new process of the MIG manager takes over'
done
exit 1
