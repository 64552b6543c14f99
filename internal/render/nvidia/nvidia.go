// Package nvidia builds the pods for NVIDIA GPUs.
package nvidia

import (
	"embed"

	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

//go:embed scripts
var sources embed.FS

var scripts = validator.Scripts(model.NVIDIA, sources)

// Add adds NVIDIA's components to a stack.
func Add(set *kube.Set) {
	set.AddComponents(operandNodes, driver, toolkit, devicePlugin, dra, mps, migManager, gfd, validatorComponent, exporter)
	if set.Plan.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.DRA }) {
		set.Add(deviceClasses()...)
	}
	switch {
	case set.Plan.Any(func(pool *plan.Pool) bool { return pool.Runtime.OwnsRuntimeClass }):
		set.Expect("RuntimeClass", names.RuntimeClass)
	case set.Plan.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && runtimeClass(pool) != nil }):
		set.Add(&nodev1.RuntimeClass{
			TypeMeta:   metav1.TypeMeta{APIVersion: "node.k8s.io/v1", Kind: "RuntimeClass"},
			ObjectMeta: kube.ClusterMeta(model.NVIDIAToolkit.Name, names.RuntimeClass),
			Handler:    names.RuntimeClass,
		})
	}
}

// runtimeClass is the class that our own pods need to see the GPUs without being allocated
// one. It is nil if NVIDIA's runtime is the default.
func runtimeClass(pool *plan.Pool) *string {
	if pool.Profile.NVIDIA.DefaultRuntime {
		return nil
	}
	return new(names.RuntimeClass)
}

// NVIDIA's runtime reads these variables to decide what a container gets.
var (
	noGPUs  = kube.Env("NVIDIA_VISIBLE_DEVICES", "void")
	allGPUs = kube.Env("NVIDIA_VISIBLE_DEVICES", "all")
	// computeLibraries asks only for CUDA's and nvidia-smi's libraries, since a headless driver has no others.
	computeLibraries = kube.Env("NVIDIA_DRIVER_CAPABILITIES", "compute,utility")
)
