package nvidia

import (
	"fmt"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

const (
	draHealthPort  = 51516
	resourceSlices = "resourceslices.resource.k8s.io"
)

func draPlugins(s kube.Scope) kube.Mount { return s.Kubelet("plugins", "plugins") }

// draSocket is a regular expression for the socket on which the DRA driver serves the kubelet.
func draSocket(s kube.Scope) string {
	return regexp.QuoteMeta(draPlugins(s).Path(model.NVIDIA.DRADriver, "dra.sock"))
}

var dra = kube.Component{
	Is:    model.NVIDIADRA,
	Runs:  func(s kube.Scope) bool { return s.NVIDIA.DRA },
	Reads: kube.AndKubelet(reads()),
	Pod: func(s kube.Scope) kube.Pod {
		registry := s.Kubelet("plugins-registry", "plugins_registry")
		health := corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: draHealthPort, Service: new("liveness")}}
		plugin := kube.Container{
			Image:   s.Images().NVIDIADRA,
			Command: []string{"gpu-kubelet-plugin"},
			Env: []corev1.EnvVar{
				noGPUs,
				kube.Env("NVIDIA_MIG_CONFIG_DEVICES", "all"),
				kube.NodeName,
				kube.FieldEnv("NAMESPACE", "metadata.namespace"),
				// The program requires this variable, but uses it only if its feature gate for MPS is on.
				kube.Env("IMAGE_NAME", s.Images().NVIDIADRA),
				kube.Env("CDI_ROOT", kube.CDISpecs.Path()),
				kube.Env("HOST_ROOT", hostRoot.Path()),
				kube.Env("KUBELET_REGISTRAR_DIRECTORY_PATH", registry.Path()),
				kube.Env("KUBELET_PLUGINS_DIRECTORY_PATH", draPlugins(s).Path()),
				kube.Env("HEALTHCHECK_PORT", strconv.Itoa(draHealthPort)),
			},
			Mounts:   []kube.Mount{registry, draPlugins(s).Bidirectional(), kube.CDISpecs},
			Security: kube.Privileged(),
			Requests: kube.Requests("10m", "64Mi"),
			Startup:  &corev1.Probe{ProbeHandler: health, PeriodSeconds: 2, TimeoutSeconds: 10, FailureThreshold: 300},
			Liveness: &corev1.Probe{ProbeHandler: health, PeriodSeconds: 30, TimeoutSeconds: 10},
		}
		if root := s.Profile.NVIDIA.DRADriverRoot; root != "" && s.NVIDIA.Driver == nil {
			plugin.Env = append(plugin.Env, kube.Env("NVIDIA_DRIVER_ROOT", root), kube.Env("DRIVER_ROOT_CTR_PATH", hostRoot.Path(root)))
			plugin.Mounts = append(plugin.Mounts, hostRoot)
		} else {
			plugin = withDriverRoot(s, plugin)
			plugin.Command[0] = "/bin/bash" // The image's only shell.
		}
		return kube.Pod{
			Calls: []kube.Call{
				kube.Anywhere("nodes", "get"),
				kube.Anywhere("resourceclaims.resource.k8s.io", "get"),
				kube.Anywhere(resourceSlices, "get", "list", "watch", "create", "update", "delete"),
			},
			// The DRA driver installs its own CDI hook, so it does not wait for the toolkit. The driver
			// manager also stops the toolkit before it stops this pod.
			Init:       []kube.Container{cdiWriterCheck(s).Wait()},
			Containers: []kube.Container{plugin},
		}
	},
}

// addDRA adds the DRA driver and what goes with it.
func addDRA(set *kube.Set) {
	set.AddComponents(operandNodes, dra)
	if set.Plan.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.DRA }) {
		set.Add(deviceClasses()...)
	}
}

func deviceClasses() []kube.Object {
	class := func(name, deviceType string) kube.Object {
		return &resourcev1.DeviceClass{
			TypeMeta:   metav1.TypeMeta{APIVersion: "resource.k8s.io/v1", Kind: "DeviceClass"},
			ObjectMeta: kube.ClusterMeta(model.NVIDIADRA.Name, name),
			Spec: resourcev1.DeviceClassSpec{Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{
				Expression: fmt.Sprintf("device.driver == '%s' && device.attributes['%[1]s'].type == '%s'", model.NVIDIA.DRADriver, deviceType),
			}}}},
		}
	}
	return []kube.Object{class(model.NVIDIA.DRADriver, "gpu"), class(model.NVIDIA.PartClasses[0], "mig"), class("vfio.gpu.nvidia.com", "vfio")}
}
