package amd

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var dra = kube.Component{
	Is:    model.AMDDRA,
	Runs:  kube.IsPlugin,
	Reads: kube.AndKubelet(kube.Settings("amd.detect")),
	Pod: func(s kube.Scope) kube.Pod {
		return kube.Pod{
			Calls: kube.DRACalls(),
			Init:  []kube.Container{driverCheck(s).Wait()},
			Containers: []kube.Container{kube.Container{
				Image:    s.Images().AMDDRA,
				Command:  []string{"gpu-kubeletplugin"},
				Env:      append([]corev1.EnvVar{kube.NodeName, kube.Env("CDI_ROOT", kube.CDISpecs.Path())}, s.DRADirectories()...),
				Mounts:   []kube.Mount{s.DRARegistry(), s.DRAPlugins(), kube.CDISpecs, hostSys, hostDev},
				Security: kube.Privileged(),
				Requests: kube.Requests("10m", "64Mi"),
			}.WithDRAProbes(51515)},
		}
	},
}

// deviceClass has both whole GPUs and partitions.
func deviceClass() kube.Object {
	return kube.DeviceClass(model.AMDDRA, model.AMD.DRADriver, fmt.Sprintf("device.driver == '%s'", model.AMD.DRADriver))
}
