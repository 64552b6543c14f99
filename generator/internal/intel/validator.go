package intel

import (
	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/generator/internal/validator"
)

const validatorName = "intel-validator"

var validatorComponent = kube.Component{
	Name:  validatorName,
	Runs:  on,
	Reads: kube.Settings("intel.detect", "intel.devices.allow"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		check := validator.SysfsCheck(validator.Scripts("intel", sources), s)
		return []kube.DaemonSet{{
			Nodes:   nodes(s),
			Rollout: kube.AllAtOnce,
			Pod:     check.Pod(validatorName, kube.DevicePlugins.Path(`gpu\.intel\.com-(i915|xe)\.sock`)),
		}}
	},
}
