package generator

import (
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/render/outdir"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// WriteDir makes dir hold a file for each manifest and a kustomization.yaml.
// It replaces and removes only files that it wrote, and touches nothing if
// another file is in the way. If it is killed, dir builds to the old stack, to
// the new one, or not at all. While another call or process on this machine
// writes to dir, it waits, and fails if that takes too long.
func WriteDir(dir string, manifests Manifests) error {
	return outdir.Write(dir, manifests.Files(), func(string) {})
}

// Files returns the content of each file that WriteDir writes, by name.
func (m Manifests) Files() map[string][]byte {
	return outdir.Files(lists.Map(m, func(m Manifest) rendered.Manifest { return rendered.Manifest(m) }))
}
