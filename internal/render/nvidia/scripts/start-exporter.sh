#!/bin/sh
# The exporter exits unless the loader's cache lists DCGM's library. Its image
# has no cache, and on some platforms no toolkit writes one that does.
set -eu

case $(/sbin/ldconfig -p 2>/dev/null) in
*libdcgm.so*) ;;
*) /sbin/ldconfig ;;
esac
exec /usr/bin/dcgm-exporter "$@"
