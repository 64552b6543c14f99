package amd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var devicePlugin = kube.Component{
	Name:  model.AMDPlugin.Name,
	Runs:  on,
	Reads: kube.Settings("amd.detect", "amd.resourceNaming"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		return []kube.DaemonSet{{
			Nodes:     nodes(s),
			Exclusive: kube.OnePerNode(model.AMDPlugin.Name),
			Rollout:   kube.ByTenths,
			Pod: kube.Pod{
				Init: []kube.Container{driverCheck(s).Wait()},
				Containers: []kube.Container{{
					Name:     model.AMDPlugin.Name,
					Image:    s.Images().AMDDevicePlugin,
					Command:  []string{"/root/k8s-device-plugin"},
					Args:     []string{"-logtostderr=true", "-resource_naming_strategy=" + s.AMD.ResourceNaming},
					Mounts:   []kube.Mount{kube.DevicePlugins, hostSys},
					Security: kube.Privileged(),
					Requests: kube.Requests("10m", "32Mi"),
				}},
			},
		}}
	},
}
