package intel

import "github.com/gpuloom/gpuloom/generator/internal/kube"

const validatorName = "intel-validator"

var validatorComponent = kube.Component{
	Name: validatorName,
	Runs: on,
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		return []kube.DaemonSet{{
			Nodes:   nodes(s),
			Rollout: kube.AllAtOnce,
			Pod:     driverCheck(s).Pod(validatorName, kube.DevicePlugins.Path(`gpu\.intel\.com-(i915|xe)\.sock`)),
		}}
	},
}
