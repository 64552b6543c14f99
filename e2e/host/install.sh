#!/bin/sh
# Installs talosctl for the tests in this directory, unless it is current.
set -eu

package=talosctl=1.12.6
prefix=$(cd "$(dirname "$0")/../.." && pwd)/.cache/talos

# The stamp is written last, so an interrupted install runs again.
if [ -f "$prefix/stamp" ] && [ "$(cat "$prefix/stamp")" = "$package" ]; then
	exit 0
fi
if ! command -v micromamba >/dev/null; then
	echo "e2e/host/install.sh: micromamba is not on PATH; install it and run this again. It fetches $package from conda-forge." >&2
	exit 1
fi
echo "Installing $package" >&2
rm -rf "$prefix"
micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package"
echo "$package" >"$prefix/stamp"
