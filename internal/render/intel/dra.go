package intel

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// The driver has no setting for the kubelet's directories. It tells the kubelet the path of its socket, so that
// must be the same on the host, even if the kubelet's root is elsewhere. Only the registry follows that root.
var draPlugins = kube.HostPath("plugins", "/var/lib/kubelet/plugins")

const draRegistry = "/var/lib/kubelet/plugins_registry"

var dra = kube.Component{
	Is:    model.IntelDRA,
	Runs:  kube.IsPlugin,
	Reads: kube.AndKubelet(kube.Settings("intel.detect")),
	Pod: func(s kube.Scope) kube.Pod {
		sys := kube.HostPath("host-sys", "/sys").At("/sysfs").ReadOnly()
		return kube.Pod{
			Calls: kube.DRACalls(),
			// Unlike the device plugin, it looks for GPUs only once.
			Init: []kube.Container{driverCheck(s).Wait()},
			Containers: []kube.Container{kube.Container{
				Image:   s.Images().IntelDRA,
				Command: []string{"/kubelet-gpu-plugin"},
				Env: []corev1.EnvVar{
					kube.NodeName,
					kube.Env("SYSFS_ROOT", sys.Path()),
					// The default is /etc/cdi, which is read-only on Talos.
					kube.Env("CDI_ROOT", kube.CDISpecs.Path()),
					// By default a claim could take a GPU from a virtual machine, by binding it to another module.
					kube.Env("MANAGE_BINDING", "false"),
				},
				Mounts: []kube.Mount{s.DRARegistry().At(draRegistry), draPlugins, kube.CDISpecs, sys},
				// It opens each GPU to learn the size of its memory.
				Security: kube.Privileged(),
				Requests: kube.Requests("10m", "64Mi"),
			}.WithDRAProbes(51516)},
		}
	},
}

// deviceClass leaves out the GPUs that are bound to vfio-pci or to nothing, which the driver lists too.
func deviceClass() kube.Object {
	name := model.Intel.DRADriver
	return kube.DeviceClass(model.IntelDRA, name, fmt.Sprintf("device.driver == '%s' && device.attributes['%[1]s'].driver in ['i915', 'xe']", name))
}
