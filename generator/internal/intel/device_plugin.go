package intel

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
)

const devicePluginName = "intel-device-plugin"

// The plugin rescans every 5 s, so it needs no wait for the driver.
var devicePlugin = kube.Component{
	Name: devicePluginName,
	Runs: on,
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		security := kube.Confined()
		// The SELinux type that may create a socket in the kubelet's directory.
		security.SELinuxOptions = &corev1.SELinuxOptions{Type: "container_device_plugin_t"}
		return []kube.DaemonSet{{
			Nodes:     nodes(s),
			Exclusive: kube.OnePerNode(devicePluginName),
			Rollout:   kube.ByTenths,
			Pod: kube.Pod{Containers: []kube.Container{{
				Name:  devicePluginName,
				Image: s.Images().IntelDevicePlugin,
				Mounts: []kube.Mount{
					kube.HostPath("dev-dri", "/dev/dri").ReadOnly(),
					kube.HostPath("sys-drm", "/sys/class/drm").ReadOnly(),
					kube.DevicePlugins,
					kube.CDISpecs,
				},
				Security: security,
				Requests: kube.Requests("40m", "45Mi"),
			}}},
		}}
	},
}
