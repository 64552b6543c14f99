#!/bin/sh
# Prepares the driver image's package manager, then runs a command.
set -eu

if [ -n "${REPO_DIR:-}" ]; then
  cp /build/repos/* "$REPO_DIR/"
fi

if [ -n "${CA_DIR:-}" ]; then
  for file in /build/ca/*; do
    # Debian's tool reads only files with this ending.
    cp "$file" "$CA_DIR/${file##*/}.crt"
  done
  "$CA_COMMAND"
fi

exec "$@"
