#!/bin/sh
# A stand-in for the two things that the toolkit's pod asks of CRI-O's program. The test plays the daemon.
case $* in
'status config') cat /run/crio/running.conf ;;
config)
  if grep -rqs 'runtimes.nvidia' /etc/crio/crio.conf.d && [ -e /etc/crio/rejects-nvidia ]; then
    echo 'validating runtime config: no such handler is allowed' >&2
    exit 1
  fi
  ;;
*) exit 2 ;;
esac
