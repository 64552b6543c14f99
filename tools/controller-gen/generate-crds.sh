#!/bin/sh
# Usage: generate-crds.sh DIR [MODULE PACKAGE]
# Writes the spec of each CRD of a Go package to DIR/<the CRD's name>.yaml. The package is NFD's, unless
# one that tools/MODULE pins is named. The generator adds the metadata, without controller-gen's version annotation.
set -eu

out=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$(dirname "$0")"
program=$(go tool -n controller-gen)
cd "../${2:-controller-gen}"
"$program" crd "paths=${3:-sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1}" "output:crd:dir=$scratch"
rm -f "$out"/*.yaml
for file in "$scratch"/*.yaml; do
  name=$(sed -n 's/^  name: //p' "$file")
  sed -n '/^spec:/,$p' "$file" >"$out/$name.yaml"
done
