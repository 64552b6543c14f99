package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CRD is a CustomResourceDefinition whose spec stays text. A schema is large
// and never varies, so parsing it would take most of a render's time.
type CRD struct {
	metav1.PartialObjectMetadata
	// Spec is the YAML of the top-level key spec, that key included.
	Spec []byte
}

// NewCRD makes a CRD that is never pruned, as that would delete its objects.
func NewCRD(component, name string, spec []byte) *CRD {
	return &CRD{
		PartialObjectMetadata: metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
			ObjectMeta: KeptMeta(component, name),
		},
		Spec: spec,
	}
}
