// Package intel builds the pods for Intel GPUs.
package intel

import (
	"embed"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/generator/internal/validator"
	"github.com/gpuloom/gpuloom/internal/names"
)

//go:embed scripts
var sources embed.FS

// Detection leaves out class 1200, which for Intel is the NPU. It asks for the
// module because many servers have an integrated GPU that nobody means to use.
var Detection = kube.Detection{
	Present:    names.IntelPresent,
	PCIVendor:  "8086",
	PCIClasses: []string{"0300", "0380"},
	Modules:    []string{"i915", "xe"},
}

// Add adds Intel's components to a stack.
func Add(set *kube.Set) { set.AddComponents(devicePlugin, validatorComponent) }

func on(s kube.Scope) bool { return s.Intel != nil }

func nodes(s kube.Scope) kube.Nodes {
	// Intel builds its images for amd64 only.
	return Detection.Nodes(s.Plan.NFD, s.Intel.Vendor).And(s.RightOS(), kube.In(corev1.LabelArchStable, "amd64"))
}

func driverCheck(s kube.Scope) validator.DriverCheck {
	return validator.DriverCheck{
		Scripts:  validator.Scripts("intel", sources),
		Image:    s.Images().BusyBox,
		Security: kube.Nobody(),
		Patience: validator.Patience,
	}
}
