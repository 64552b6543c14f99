// Package amd builds the pods for AMD GPUs.
package amd

import (
	"embed"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

//go:embed scripts
var sources embed.FS

// Add adds AMD's components to a stack.
func Add(set *kube.Set) {
	set.AddComponents(nodes, devicePlugin, dra, labeller, validatorComponent, exporter)
	if set.Needs(dra) {
		set.Add(deviceClass())
	}
}

var (
	hostSys = kube.HostPath("host-sys", "/sys").ReadOnly()
	hostDev = kube.HostPath("host-dev", "/dev")
)

func nodes(s kube.Scope) kube.Nodes {
	return s.GPUNodes().And(s.RightOS(), s.RightArchitecture())
}

func driverCheck(s kube.Scope) validator.DriverCheck {
	return validator.SysfsCheck(validator.Scripts(model.AMD, sources), s)
}
