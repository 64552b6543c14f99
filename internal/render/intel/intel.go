// Package intel builds the pods for Intel GPUs.
package intel

import (
	"embed"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

//go:embed scripts
var sources embed.FS

// Add adds Intel's components to a stack.
func Add(set *kube.Set) {
	set.AddComponents(nodes, devicePlugin, dra, validatorComponent, exporter)
	if set.Needs(dra) {
		set.Add(deviceClass())
	}
}

func driverCheck(s kube.Scope) validator.DriverCheck {
	return validator.SysfsCheck(validator.Scripts(model.Intel, sources), s)
}

func nodes(s kube.Scope) kube.Nodes {
	return detected(s).And(s.RightOS(), s.RightArchitecture())
}

// detected are the nodes with a GPU that the plugin would offer, as far as labels tell.
func detected(s kube.Scope) kube.Nodes {
	if s.Intel.Allow == nil || len(s.Intel.Detect) > 0 || s.Plan.NFD == spec.NFDNone {
		return s.GPUNodes()
	}
	var allowed kube.Nodes
	for _, id := range s.Intel.Allow {
		for _, class := range model.Intel.PCIClasses {
			allowed = append(allowed, []kube.Requirement{kube.In(model.Intel.DevicePrefix+class+"-"+id+".present", "true")})
		}
	}
	if s.Plan.NFD == spec.NFDInstall {
		return allowed.And(kube.In(model.Intel.Present, "true"))
	}
	for _, id := range s.Intel.Allow {
		allowed = append(allowed, []kube.Requirement{kube.In(names.PCILabel(model.Intel.PCIVendor, id), "true")})
		for _, class := range model.Intel.PCIClasses {
			allowed = append(allowed, []kube.Requirement{kube.In(names.PCILabel(class, model.Intel.PCIVendor, id), "true")})
		}
	}
	return allowed
}
