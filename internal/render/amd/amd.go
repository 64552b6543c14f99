// Package amd builds the pods for AMD GPUs.
package amd

import (
	"embed"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

//go:embed scripts
var sources embed.FS

// Add adds AMD's components to a stack.
func Add(set *kube.Set) { set.AddComponents(devicePlugin, labeller, validatorComponent, exporter) }

var (
	hostSys = kube.HostPath("host-sys", "/sys").ReadOnly()
	hostDev = kube.HostPath("host-dev", "/dev")
)

func on(s kube.Scope) bool { return s.AMD != nil }

func nodes(s kube.Scope) kube.Nodes {
	return s.GPUNodes(model.AMD).And(s.RightOS(), kube.In(corev1.LabelArchStable, model.AMD.Architectures...))
}

func driverCheck(s kube.Scope) validator.DriverCheck {
	return validator.SysfsCheck(validator.Scripts(model.AMD, sources), s)
}
