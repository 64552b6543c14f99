// Package amd builds the pods for AMD GPUs.
package amd

import (
	"embed"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/generator/internal/validator"
	"github.com/gpuloom/gpuloom/internal/names"
)

//go:embed scripts
var sources embed.FS

// Detection goes by class, where 1200 is the MI300 series. AMD's own list of
// device IDs would miss each new card.
var Detection = kube.Detection{
	Present:    names.AMDPresent,
	PCIVendor:  "1002",
	PCIClasses: []string{"0300", "0380", "1200"},
	OtherNFD:   []string{"amd-vgpu"},
	Karpenter:  "amd",
}

// Add adds AMD's components to a stack.
func Add(set *kube.Set) { set.AddComponents(devicePlugin, labeller, validatorComponent, exporter) }

var (
	hostSys = kube.HostPath("host-sys", "/sys").ReadOnly()
	hostDev = kube.HostPath("host-dev", "/dev")
)

func on(s kube.Scope) bool { return s.AMD != nil }

func nodes(s kube.Scope) kube.Nodes {
	// AMD builds its images for amd64 only.
	return Detection.Nodes(s.Plan.NFD, s.AMD.Vendor).And(s.RightOS(), kube.In(corev1.LabelArchStable, "amd64"))
}

func driverCheck(s kube.Scope) validator.DriverCheck {
	return validator.SysfsCheck(validator.Scripts("amd", sources), s)
}
