// Package generator turns a GPUStack into every object that a cluster needs to
// run GPU workloads. It reads no cluster, network, clock or file, and the same
// spec always gives the same bytes.
package generator

import (
	"bytes"

	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render"
)

// Stack is a valid GPUStack, as returned by Parse.
type Stack struct{ plan *plan.Plan }

// Parse reads a GPUStack in YAML or JSON. The error has a line for each fault,
// which starts with file.
func Parse(file string, data []byte) (*Stack, error) {
	p, err := plan.Parse(file, data)
	if err != nil {
		return nil, err
	}
	return &Stack{p}, nil
}

// Warnings lists what is valid in the spec, but may not be what its author meant.
func (s *Stack) Warnings() []error {
	var warnings []error
	for _, warning := range s.plan.Report.Warnings() {
		warnings = append(warnings, warning)
	}
	return warnings
}

// Manifest is one rendered object.
type Manifest struct {
	Kind string
	Name string
	// YAML is one document, without a separator.
	YAML []byte
}

// Manifests are a whole stack, ordered so that a single apply succeeds.
type Manifests []Manifest

// YAML joins the manifests into one stream.
func (m Manifests) YAML() []byte {
	documents := make([][]byte, len(m))
	for i, manifest := range m {
		documents[i] = manifest.YAML
	}
	return bytes.Join(documents, []byte("---\n"))
}

// Render builds the stack's objects.
func Render(stack *Stack) (Manifests, error) {
	built, err := render.Manifests(stack.plan)
	var manifests Manifests
	for _, manifest := range built {
		manifests = append(manifests, Manifest(manifest))
	}
	return manifests, err
}
