package amd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var validatorComponent = kube.Component{
	Name:  model.AMDValidator.Name,
	Runs:  on,
	Reads: kube.Settings("amd.detect"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		return []kube.DaemonSet{{
			Nodes:   nodes(s),
			Rollout: kube.AllAtOnce,
			// The names of AMD's sockets do not end in .sock.
			Pod: driverCheck(s).Pod(model.AMDValidator.Name, kube.DevicePlugins.Path(`amd\.com_(gpu|[a-z]px_nps[0-9]+)`)),
		}}
	},
}
