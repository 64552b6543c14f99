package amd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var devicePlugin = kube.Component{
	Is:    model.AMDPlugin,
	Runs:  kube.IsPlugin,
	Reads: kube.Settings("amd.detect", "amd.resourceNaming"),
	Pod: func(s kube.Scope) kube.Pod {
		return kube.Pod{
			Init: []kube.Container{driverCheck(s).Wait()},
			Containers: []kube.Container{{
				Image:    s.Images().AMDDevicePlugin,
				Command:  []string{"/root/k8s-device-plugin"},
				Args:     []string{"-logtostderr=true", "-resource_naming_strategy=" + s.AMD.ResourceNaming},
				Mounts:   []kube.Mount{kube.DevicePlugins, hostSys},
				Security: kube.Privileged(),
				Requests: kube.Requests("10m", "32Mi"),
			}},
		}
	},
}
