// Package generator turns a GPUStack into every object that a cluster needs to
// run GPU workloads. It reads no cluster, network, clock or file, and the same
// spec always gives the same bytes.
package generator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/gpuloom/gpuloom/generator/internal/amd"
	"github.com/gpuloom/gpuloom/generator/internal/encode"
	"github.com/gpuloom/gpuloom/generator/internal/intel"
	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/generator/internal/metrics"
	"github.com/gpuloom/gpuloom/generator/internal/nfd"
	"github.com/gpuloom/gpuloom/generator/internal/nvidia"
	"github.com/gpuloom/gpuloom/generator/internal/patch"
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/limit"
	"github.com/gpuloom/gpuloom/internal/plan"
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

// Warnings lists what the spec permits but may not mean.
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

// Manifests are a whole stack, in an order in which one pass applies it.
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
	objects, err := assemble(stack.plan)
	if err != nil {
		return nil, err
	}
	if err := applyImages(stack.plan, objects); err != nil {
		return nil, err
	}
	stampHashes(objects)
	slices.SortFunc(objects, applyOrder)
	manifests := make(Manifests, len(objects))
	budget := limit.Output.Budget()
	for i, object := range objects {
		manifests[i] = Manifest{Kind: kube.Kind(object), Name: object.GetName(), YAML: encode.Object(object)}
		// Each pool repeats the spec's lists, so a small spec can stand for gigabytes.
		if _, err := budget.Write(manifests[i].YAML); err != nil {
			return nil, stack.plan.Report.Problem("spec", "its output is "+err.Error())
		}
	}
	return manifests, nil
}

// assemble builds the objects, patches them, and checks that they fit together.
func assemble(p *plan.Plan) ([]kube.Object, error) {
	set := build(p)
	built := set.Objects()
	patched, err := patch.Apply(p, built, nvidia.ManagedPods(p))
	if err != nil {
		return nil, err
	}
	return patched, verify(p, built, patched, set.Supplied())
}

func build(p *plan.Plan) *kube.Set {
	set := kube.NewSet(p)
	var vendors []kube.Detection
	if p.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil }) {
		nvidia.Add(set)
		vendors = append(vendors, nvidia.Detection)
	}
	if p.Any(func(pool *plan.Pool) bool { return pool.Intel != nil }) {
		intel.Add(set)
		vendors = append(vendors, intel.Detection)
	}
	if p.Any(func(pool *plan.Pool) bool { return pool.AMD != nil }) {
		amd.Add(set)
		vendors = append(vendors, amd.Detection)
	}
	metrics.AddPrometheusAccess(set)
	if p.NFD == spec.NFDInstall {
		nfd.Add(set, vendors)
	}
	return set
}

// stampHashes adds the hashes, which can be taken only of the final objects.
func stampHashes(objects []kube.Object) {
	configMaps := kube.ConfigMapsOf(objects)
	withFirstScripts := nvidia.WithFirstScripts(configMaps)
	for _, object := range objects {
		if template := kube.Template(object); template != nil {
			if nvidia.RestartStopsJobs(&template.Spec) {
				withFirstScripts.StampChecksum(template)
			} else {
				configMaps.StampChecksum(template)
			}
			nvidia.StampDigest(&template.Spec, configMaps)
		}
	}
}

// kindOrder puts each kind after those that it refers to.
var kindOrder = []string{
	"Namespace", "CustomResourceDefinition", "RuntimeClass", "DeviceClass",
	"ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding",
	"ConfigMap", "Service", "Deployment", "DaemonSet", "ServiceMonitor",
}

func applyOrder(a, b kube.Object) int {
	return cmp.Or(
		cmp.Compare(slices.Index(kindOrder, kube.Kind(a)), slices.Index(kindOrder, kube.Kind(b))),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}
