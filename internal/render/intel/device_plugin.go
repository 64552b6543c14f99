package intel

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// The plugin rescans every 5 s, so it needs no wait for the driver.
var devicePlugin = kube.Component{
	Is:    model.IntelPlugin,
	Runs:  kube.IsPlugin,
	Reads: kube.Settings("intel.detect", "intel.sharing", "intel.devices", "intel.metrics.enabled"),
	Pod: func(s kube.Scope) kube.Pod {
		security := kube.Confined()
		// The SELinux type that may create a socket in the kubelet's directory.
		security.SELinuxOptions = &corev1.SELinuxOptions{Type: "container_device_plugin_t"}
		return kube.Pod{Containers: []kube.Container{{
			Image: s.Images().IntelDevicePlugin,
			Args:  pluginFlags(s.Intel),
			Mounts: []kube.Mount{
				kube.HostPath("dev-dri", "/dev/dri").ReadOnly(),
				kube.HostPath("sys-drm", "/sys/class/drm").ReadOnly(),
				kube.DevicePlugins,
				kube.CDISpecs,
			},
			Security: security,
			Requests: kube.Requests("40m", "45Mi"),
		}}}
	},
}

func pluginFlags(intel *plan.Intel) []string {
	var flags []string
	if intel.Replicas > 1 {
		flags = append(flags, "-shared-dev-num="+strconv.Itoa(intel.Replicas), "-allocation-policy="+intel.Policy)
	}
	if intel.Allow != nil {
		flags = append(flags, "-allow-ids=0x"+strings.Join(intel.Allow, ",0x"))
	}
	if intel.Deny != nil {
		flags = append(flags, "-deny-ids=0x"+strings.Join(intel.Deny, ",0x"))
	}
	if intel.Metrics != nil {
		flags = append(flags, "-enable-monitoring")
	}
	return flags
}
