package amd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var validatorComponent = kube.Component{
	Is:    model.AMDValidator,
	Reads: kube.Settings("amd.detect"),
	Pod: func(s kube.Scope) kube.Pod {
		// The names of AMD's sockets do not end in .sock.
		return driverCheck(s).Pod(kube.DevicePlugins.Path(`amd\.com_(gpu|[a-z]px_nps[0-9]+)`))
	},
}
