#!/bin/sh
# Installs the programs that the delivery tests run.
set -eu
cd "$(dirname "$0")/../.."

set -- goreleaser=2.11.2 actionlint=1.7.12
prefix=$PWD/.cache/delivery
if [ "$(cat "$prefix/stamp" 2>/dev/null)" != "$*" ]; then
	echo "Installing $*" >&2
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
	echo "$*" >"$prefix/stamp"
fi
mkdir -p .cache/bin
ln -sf ../delivery/bin/goreleaser ../delivery/bin/actionlint .cache/bin/

go build -C tools/kustomize-5.8 -o "$PWD/.cache/bin/" tool

# The test of `go install` takes every dependency from the module cache.
go mod download
