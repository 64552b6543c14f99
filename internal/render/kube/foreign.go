package kube

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
)

// Foreign is an object whose Go type gpuloom does not import, so its spec is kept as text.
// For a CRD, this also saves parsing a large schema at each render.
type Foreign struct {
	metav1.PartialObjectMetadata
	// Spec is the YAML of the top-level key spec, that key included.
	Spec []byte
}

// NewForeign makes a Foreign.
func NewForeign(apiVersion, kind string, meta metav1.ObjectMeta, spec []byte) *Foreign {
	return &Foreign{metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}, ObjectMeta: meta}, spec}
}

// AddCRDs adds a CRD for each file in the directory crds. The file is named after the CRD, and holds its spec.
func (s *Set) AddCRDs(component *model.Component, crds embed.FS) {
	files, _ := fs.Glob(crds, "crds/*.yaml") // Embedded files cannot fail to be read.
	for _, file := range files {
		spec, _ := crds.ReadFile(file)
		meta := KeptMeta(component.Name, strings.TrimSuffix(path.Base(file), ".yaml"))
		s.Add(NewForeign("apiextensions.k8s.io/v1", "CustomResourceDefinition", meta, spec))
	}
}
