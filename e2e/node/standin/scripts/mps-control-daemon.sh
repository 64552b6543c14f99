#!/bin/sh
# A stand-in for the MPS daemon, which only stays alive.
[ "${1:-}" != mount-shm ] || exit 0
trap 'exit 0' TERM
sleep 2147483647 &
wait
