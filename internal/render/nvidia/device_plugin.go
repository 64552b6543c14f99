package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var devicePlugin = kube.Component{
	Is:   model.NVIDIAPlugin,
	Runs: kube.IsPlugin,
	Reads: func(s kube.Scope) []string {
		settings := reads(pluginConfigReads...)(s)
		if s.NVIDIA.InstallToolkit {
			return settings
		}
		return append([]string{"nvidia.isolation"}, settings...)
	},
	Pod: func(s kube.Scope) kube.Pod {
		plugin := kube.Container{
			Image:   s.Images().NVIDIADevicePlugin,
			Command: []string{"nvidia-device-plugin"},
			Env: []corev1.EnvVar{
				allGPUs,
				computeLibraries,
				kube.Env("FAIL_ON_INIT_ERROR", "true"),
				// Without this the kubelet does not know a container's devices, and the container loses them when its cgroup is updated.
				kube.Env("PASS_DEVICE_SPECS", "true"),
			},
			Mounts:   []kube.Mount{kube.DevicePlugins},
			Security: kube.Privileged(),
			Requests: kube.Requests("10m", "64Mi"),
		}
		if s.NVIDIA.InstallToolkit {
			plugin.Env = append(plugin.Env, kube.Env("DEVICE_LIST_STRATEGY", "cdi-annotations,cdi-cri"), cdiHook(s))
			plugin.Mounts = append(plugin.Mounts, kube.CDISpecs)
		} else {
			plugin.Env = append(plugin.Env, kube.Env("DEVICE_LIST_STRATEGY", s.DeviceListStrategy()))
			if strategy := s.Profile.NVIDIA.DeviceIDStrategy; strategy != "" {
				plugin.Env = append(plugin.Env, kube.Env("DEVICE_ID_STRATEGY", strategy))
			}
		}
		plugin.Env = append(plugin.Env, extraModuleSwitches(s)...)
		if s.NVIDIA.MPS() {
			plugin.Env = append(plugin.Env, kube.Env("MPS_ROOT", mpsHostDir))
			plugin.Mounts = append(plugin.Mounts, mpsMounts...)
		}
		check := stackCheck(s)
		if s.NVIDIA.MIG.Partitions() {
			// The plugin waits for the partitions, because a workload on a GPU that is still whole would make the MIG manager fail.
			check.Env = append(check.Env, kube.Env("NEEDS_MIG_DEVICES", "true"))
		}
		return kube.Pod{
			RuntimeClass: runtimeClass(s.Pool),
			Init:         append([]kube.Container{check.Wait()}, isolationProofs(s)...),
			Containers:   []kube.Container{withDriverRoot(s, withPluginConfig(s, plugin))},
		}
	},
}
