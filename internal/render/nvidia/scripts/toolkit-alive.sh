#!/bin/sh
# The toolkit's liveness probe. The driver manager restarts the toolkit for a
# new driver only if the old one was still loaded; this covers the other cases.
. /gpuloom/toolkit-spec.sh

if [ "$(cat /run/gpuloom/driver-source)" = container ] && [ ! -f /host/run/nvidia/validations/.driver-ctr-ready ]; then
  exit 0 # A restart now would find half a driver.
fi
if toolkit_spec_is_stale; then
  echo 'the toolkit was set up for another version of the driver'
  exit 1
fi
