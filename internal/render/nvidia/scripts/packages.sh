# shellcheck shell=sh

# prepare_packages gives the image's package manager the user's repositories and certificates.
prepare_packages() {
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
}
