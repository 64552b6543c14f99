package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
