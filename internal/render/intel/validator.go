package intel

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

var validatorComponent = kube.Component{
	Name:  model.IntelValidator.Name,
	Runs:  on,
	Reads: kube.Settings("intel.detect", "intel.devices.allow"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		check := validator.SysfsCheck(validator.Scripts(model.Intel, sources), s)
		return []kube.DaemonSet{{
			Nodes:   nodes(s),
			Rollout: kube.AllAtOnce,
			Pod:     check.Pod(model.IntelValidator.Name, kube.DevicePlugins.Path(`gpu\.intel\.com-(i915|xe)\.sock`)),
		}}
	},
}
