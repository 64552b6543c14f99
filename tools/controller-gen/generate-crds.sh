#!/bin/sh
# Writes the spec of each of NFD's CRDs to DIR/<the CRD's name>.yaml. The
# generator adds the metadata, without controller-gen's version annotation.
set -eu

out=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cd "$(dirname "$0")"
go tool controller-gen crd paths=sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1 "output:crd:dir=$scratch"
rm -f "$out"/*.yaml
for file in "$scratch"/*.yaml; do
  name=$(sed -n 's/^  name: //p' "$file")
  sed -n '/^spec:/,$p' "$file" >"$out/$name.yaml"
done
