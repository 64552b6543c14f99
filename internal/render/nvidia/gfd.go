package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/nfd"
)

// GPU Feature Discovery labels a node, through NFD, with its GPUs' model and memory.
var gfd = kube.Component{
	Is:    model.NVIDIAGFD,
	Runs:  func(s kube.Scope) bool { return s.Plan.NFD != spec.NFDNone },
	Reads: reads(pluginConfigReads...),
	Pod: func(s kube.Scope) kube.Pod {
		discovery := kube.Container{
			Image:    s.Images().NVIDIADevicePlugin,
			Command:  []string{"gpu-feature-discovery"},
			Env:      []corev1.EnvVar{allGPUs, computeLibraries, kube.NodeName, kube.FieldEnv("NAMESPACE", "metadata.namespace")},
			Mounts:   []kube.Mount{kube.HostPath("host-sys", "/sys").ReadOnly()},
			Security: kube.Privileged(),
			Requests: kube.Requests("10m", "64Mi"),
		}
		var calls []kube.Call
		if s.Profile.OwnNFD && s.Plan.NFD == spec.NFDExisting {
			discovery.Env = append(discovery.Env, kube.Env("USE_NODE_FEATURE_API", "false"))
			discovery.Mounts = append(discovery.Mounts, nfd.FeatureFiles)
		} else {
			// GFD makes its pod and DaemonSet the owners of its NodeFeature, so that the node's labels are removed when they are.
			discovery.Env = append(discovery.Env, kube.FieldEnv("POD_NAME", "metadata.name"))
			calls = []kube.Call{
				kube.InNamespace("pods", "get"),
				// Some clusters let only those who may delete an object change its owners.
				kube.InNamespace("nodefeatures.nfd.k8s-sigs.io", "create", "get", "update", "delete"),
			}
		}
		return kube.Pod{
			RuntimeClass: runtimeClass(s.Pool),
			Calls:        calls,
			Init:         []kube.Container{stackCheck(s).Wait()},
			Containers:   []kube.Container{withoutToolkit(s, withPluginConfig(s, discovery))},
		}
	},
}
