package amd

import "github.com/gpuloom/gpuloom/generator/internal/kube"

const devicePluginName = "amd-device-plugin"

var devicePlugin = kube.Component{
	Name:  devicePluginName,
	Runs:  on,
	Reads: kube.Settings("amd.detect", "amd.resourceNaming"),
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		return []kube.DaemonSet{{
			Nodes:     nodes(s),
			Exclusive: kube.OnePerNode(devicePluginName),
			Rollout:   kube.ByTenths,
			Pod: kube.Pod{
				Init: []kube.Container{driverCheck(s).Wait()},
				Containers: []kube.Container{{
					Name:     devicePluginName,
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
