package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

const mpsHostDir = "/run/nvidia/mps"

var (
	mpsRoot = kube.HostDir("mps", mpsHostDir).At("/mps")
	// mpsMounts are what the daemon and its clients share.
	mpsMounts = []kube.Mount{mpsRoot, kube.HostDir("mps-shm", mpsHostDir+"/shm").At("/dev/shm")}
)

var mps = kube.Component{
	Is:    model.NVIDIAMPS,
	Runs:  func(s kube.Scope) bool { return s.NVIDIA.MPS() },
	Reads: reads(pluginConfigReads...),
	Pod: func(s kube.Scope) kube.Pod {
		return kube.Pod{
			// The driver manager does not know MPS's pod. With the plugin's node label and app label, it is paused along with the plugin.
			Labels:       map[string]string{names.AppLabel: model.NVIDIAPlugin.App},
			RuntimeClass: runtimeClass(s.Pool),
			// The daemon tells its clients apart by their process IDs.
			HostPID: true,
			Init: []kube.Container{stackCheck(s).Wait(), {
				Name:     "mount-shm",
				Image:    s.Images().NVIDIADevicePlugin,
				Command:  []string{"mps-control-daemon", "mount-shm"},
				Env:      []corev1.EnvVar{noGPUs},
				Mounts:   []kube.Mount{mpsRoot.Bidirectional()},
				Security: kube.Privileged(),
			}},
			Containers: []kube.Container{withPluginConfig(s, kube.Container{
				Image:    s.Images().NVIDIADevicePlugin,
				Command:  []string{"mps-control-daemon"},
				Env:      []corev1.EnvVar{allGPUs, computeLibraries},
				Mounts:   mpsMounts,
				Security: kube.Privileged(),
				Requests: kube.Requests("10m", "128Mi"),
			})},
		}
	},
}
