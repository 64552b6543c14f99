#!/bin/sh
. /gpuloom/wait.sh
. /gpuloom/driver.sh

# A socket's file outlives a killed plugin, so this looks for a live connection
# to it (state 03). The kubelet holds one for as long as it is being served.
plugin_serves() {
  grep -Eq " 03 +[0-9]+ $PLUGIN_SOCKET\$" /proc/net/unix && return
  cause='the kubelet is not connected to the plugin; see the log of its pod on this node'
  return 1
}

case $1 in
wait-for-plugin)
  wait_for 'the plugin' plugin_serves
  ;;
ready)
  # The plugin first: while it is paused, a question to the driver could block a GPU reset.
  plugin_serves && driver_answers && exit
  printf '%s\n' "$cause"
  exit 1
  ;;
idle)
  echo 'all checks passed; this pod is Ready while the driver answers and the plugin serves'
  idle
  ;;
esac
