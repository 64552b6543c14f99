// Package intel builds the pods for Intel GPUs.
package intel

import (
	"embed"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/names"
)

//go:embed scripts
var sources embed.FS

// Detection leaves out class 1200, which for Intel is the NPU. It asks for the
// module because many servers have an integrated GPU that nobody means to use.
var Detection = kube.Detection{
	Present:      names.IntelPresent,
	PCIVendor:    "8086",
	PCIClasses:   []string{"0300", "0380"},
	DevicePrefix: "gpu.intel.com/device-id.",
	Modules:      []string{"i915", "xe"},
}

// Add adds Intel's components to a stack.
func Add(set *kube.Set) { set.AddComponents(devicePlugin, validatorComponent, exporter) }

func on(s kube.Scope) bool { return s.Intel != nil }

func nodes(s kube.Scope) kube.Nodes {
	// Intel builds its images for amd64 only.
	return detected(s).And(s.RightOS(), kube.In(corev1.LabelArchStable, "amd64"))
}

// detected are the nodes with a GPU that the plugin would offer, as far as labels tell.
func detected(s kube.Scope) kube.Nodes {
	if s.Intel.Allow == nil || len(s.Intel.Detect) > 0 || s.Plan.NFD == spec.NFDNone {
		return Detection.Nodes(s.Plan.NFD, s.Intel.Vendor)
	}
	var allowed kube.Nodes
	for _, id := range s.Intel.Allow {
		for _, class := range Detection.PCIClasses {
			allowed = append(allowed, []kube.Requirement{kube.In(Detection.DevicePrefix+class+"-"+id+".present", "true")})
		}
	}
	if s.Plan.NFD == spec.NFDInstall {
		return allowed.And(kube.In(Detection.Present, "true"))
	}
	for _, id := range s.Intel.Allow {
		for _, class := range []string{"", "0300_", "0380_"} {
			allowed = append(allowed, []kube.Requirement{kube.In(names.NFDPrefix+"pci-"+class+Detection.PCIVendor+"_"+id+".present", "true")})
		}
	}
	return allowed
}
