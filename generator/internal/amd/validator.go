package amd

import "github.com/gpuloom/gpuloom/generator/internal/kube"

const validatorName = "amd-validator"

var validatorComponent = kube.Component{
	Name:  validatorName,
	Runs:  on,
	Reads: kube.Settings("amd.detect"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		return []kube.DaemonSet{{
			Nodes:   nodes(s),
			Rollout: kube.AllAtOnce,
			// AMD's sockets have no suffix.
			Pod: driverCheck(s).Pod(validatorName, kube.DevicePlugins.Path(`amd\.com_(gpu|[a-z]px_nps[0-9]+)`)),
		}}
	},
}
