package nvidia

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var dra = kube.Component{
	Is:    model.NVIDIADRA,
	Runs:  kube.IsPlugin,
	Reads: kube.AndKubelet(reads()),
	Pod: func(s kube.Scope) kube.Pod {
		return kubeletPlugin(s, "gpu-kubelet-plugin", 51516,
			// The program requires this variable, but uses it only if its feature gate for MPS is on.
			kube.Env("IMAGE_NAME", s.Images().NVIDIADRA),
			kube.Env("CDI_ROOT", kube.CDISpecs.Path()),
			kube.Env("HOST_ROOT", hostRoot.Path()))
	},
}

// kubeletPlugin is a pod for one of the two programs in the DRA driver's image that serve the kubelet.
func kubeletPlugin(s kube.Scope, program string, healthPort int32, env ...corev1.EnvVar) kube.Pod {
	common := []corev1.EnvVar{noGPUs, kube.Env("NVIDIA_MIG_CONFIG_DEVICES", "all"), kube.NodeName, kube.FieldEnv("NAMESPACE", "metadata.namespace")}
	plugin := kube.Container{
		Image:    s.Images().NVIDIADRA,
		Command:  []string{program},
		Env:      slices.Concat(common, env, s.DRADirectories()),
		Mounts:   []kube.Mount{s.DRARegistry(), s.DRAPlugins().Bidirectional(), kube.CDISpecs},
		Security: kube.Privileged(),
		Requests: kube.Requests("10m", "64Mi"),
	}.WithDRAProbes(healthPort)
	// Under a root that has no dev, such as this one or a profile's driverRoot, the program finds the devices in its own /dev.
	if root := s.Profile.NVIDIA.DRADriverRoot; root != "" && s.NVIDIA.Driver == nil {
		plugin.Env = append(plugin.Env, kube.Env("NVIDIA_DRIVER_ROOT", root), kube.Env("DRIVER_ROOT_CTR_PATH", hostRoot.Path(root)))
		plugin.Mounts = append(plugin.Mounts, hostRoot)
	} else {
		plugin = withDriverRoot(s, plugin)
		plugin.Command[0] = "/bin/bash" // The only shell that the image has in /bin.
	}
	return kube.Pod{
		Calls: kube.DRACalls(),
		// The program installs its own CDI hook, so it does not wait for the toolkit. The driver
		// manager also stops the toolkit before it stops this pod.
		Init:       []kube.Container{cdiWriterCheck(s).Wait()},
		Containers: []kube.Container{plugin},
	}
}

// addDRA adds the DRA driver and what goes with it.
func addDRA(set *kube.Set) {
	set.AddComponents(operandNodes, dra)
	if set.Needs(dra) {
		set.Add(deviceClasses(set.Plan)...)
	}
	addComputeDomains(set)
}

// ofType selects a DRA driver's devices of one type.
func ofType(driver, deviceType string) string {
	return fmt.Sprintf("device.driver == '%s' && device.attributes['%[1]s'].type == '%s'", driver, deviceType)
}

func deviceClasses(p *plan.Plan) []kube.Object {
	driver := model.NVIDIA.DRADriver
	whole := kube.DeviceClass(model.NVIDIADRA, driver, ofType(driver, "gpu"))
	if p.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.ExtendedResource }) {
		whole.Spec.ExtendedResourceName = new(plan.GPUResource)
	}
	return []kube.Object{
		whole,
		kube.DeviceClass(model.NVIDIADRA, model.NVIDIA.PartClasses[0], ofType(driver, "mig")),
		kube.DeviceClass(model.NVIDIADRA, "vfio.gpu.nvidia.com", ofType(driver, "vfio")),
	}
}
