package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// isolatingSettings make the toolkit that we install give GPUs only to privileged containers. Allocated
// GPUs come through CDI, from the container runtime itself, so requests by volume mount stay off.
func isolatingSettings(s kube.Scope) []corev1.EnvVar {
	if !s.NVIDIA.Isolation {
		return nil
	}
	return []corev1.EnvVar{
		kube.Env("ISOLATION", "true"),
		kube.Env("ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", "false"),
		// NVIDIA's runtime would give any container the devices in an annotation under cdi.k8s.io/, and CRI-O shows
		// it those of the pod. No annotation has this prefix, since the API server refuses a key with two slashes.
		kube.Env("NVIDIA_CONTAINER_RUNTIME_MODES_CDI_ANNOTATION_PREFIXES", "none//"),
	}
}

// isolationProofs keep the plugin from starting until the host's own toolkit does what isolation needs. A rollout then stops at the first nodes.
func isolationProofs(s kube.Scope) []kube.Container {
	if !s.NVIDIA.Isolation || s.NVIDIA.InstallToolkit {
		return nil
	}
	ask := func(name, way, setting string, devices corev1.EnvVar, mounts ...kube.Mount) kube.Container {
		return kube.Container{
			Name:     name,
			Image:    s.Images().BusyBox,
			Command:  scripts.Command("check-isolation.sh", way),
			Env:      []corev1.EnvVar{devices, computeLibraries, kube.Env("HOST_SETTING", setting)},
			Mounts:   append(mounts, scripts.Mount("check-isolation.sh")),
			Security: kube.Nobody(),
			Requests: kube.Requests("10m", "64Mi"),
		}
	}
	// The plugin asks for an allocated GPU with such a mount.
	request := kube.HostPath("device-request", "/dev/null").At("/var/run/nvidia-container-devices/all").ReadOnly()
	return []kube.Container{
		ask("check-isolation", "variable", plan.IgnoreVariable, allGPUs),
		ask("check-mounts", "mount", plan.AcceptMounts, noGPUs, request),
	}
}
