package nvidia

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const validatorName = "nvidia-validator"

var validatorComponent = kube.Component{
	Name: validatorName,
	Runs: on,
	Reads: func(s kube.Scope) []string {
		if s.NVIDIA.MPS() {
			return reads("nvidia.allocation", "nvidia.sharing")(s)
		}
		return reads("nvidia.allocation")(s)
	},
	DaemonSets: func(s kube.Scope) []kube.DaemonSet {
		socket := kube.DevicePlugins.Path(`nvidia-[^/]+\.sock`)
		if s.NVIDIA.DRA {
			socket = regexp.QuoteMeta(draPlugins.Path(draDriver, "dra.sock"))
		}
		cuda := proof(s, "check-cuda", "/cuda-samples/vectorAdd")
		if s.NVIDIA.MPS() {
			// The daemon's server is then the only process that may use a GPU directly.
			cuda.Env = append(cuda.Env, kube.Env("CUDA_MPS_PIPE_DIRECTORY", mpsRoot.Path(s.NVIDIA.Offered(plan.GPUResource), "pipe")))
			cuda.Mounts = append(cuda.Mounts, mpsMounts...)
		}
		// The image has no nvidia-smi of its own, so that runs only if the runtime put it there.
		pod := stackCheck(s).Pod(validatorName, socket, proof(s, "check-injection", "nvidia-smi", "-L"), cuda)
		pod.Labels = validatorOperand.labels()
		pod.RuntimeClass = runtimeClass(s.Pool)
		return []kube.DaemonSet{{Nodes: validatorOperand.nodes(s), Rollout: kube.AllAtOnce, Pod: pod}}
	},
}

// proof runs a command once with the node's GPUs. It does not retry, because
// only a new container can be given what this one lacks.
func proof(s kube.Scope, name string, command ...string) kube.Container {
	return kube.Container{
		Name:    name,
		Image:   s.Images().CUDASample,
		Command: append([]string{"timeout", "--verbose", "--kill-after=10", "120"}, command...),
		// The image asks for its own CUDA version, but the sample runs on any driver for CUDA 12.
		Env: []corev1.EnvVar{allGPUs, computeLibraries, kube.Env("NVIDIA_DISABLE_REQUIRE", "true")},
		// The runtime would prefer these libraries to an older driver's, and they refuse GeForce cards.
		Mounts:   []kube.Mount{kube.EmptyDir("no-compat-libraries", "/usr/local/cuda/compat")},
		Security: kube.Privileged(),
		Requests: kube.Requests("10m", "64Mi"),
	}
}
