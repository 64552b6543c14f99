#!/bin/sh
# A stand-in for systemctl. The test's own supervisor carries out the order.
[ "$1" != --no-block ] || shift
case $1 in
start | restart) echo "$1" >"/run/systemctl/.new" && mv /run/systemctl/.new "/run/systemctl/${2%.service}.service" ;;
esac
