package nfd

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

const configDir = "/etc/kubernetes/node-feature-discovery"

// FeatureFiles is the host directory from which a worker publishes other programs' labels.
var FeatureFiles = kube.HostPath("features", configDir+"/features.d")

func worker(p *plan.Plan) kube.DaemonSet {
	needsBuild := p.Any(func(pool *plan.Pool) bool { return pool.Profile.NVIDIA.DriverToolkit != "" })
	config := kube.ConfigFiles(kube.ConfigVolume, configDir, kube.Files{
		Component: model.NFDWorker.Name,
		ConfigMap: model.NFDWorker.Name + "-config",
		Data:      map[string]string{"nfd-worker.conf": workerConfig(p.Vendors(), needsBuild)},
	})
	return kube.DaemonSet{
		Nodes:   kube.EveryNode,
		Rollout: kube.AllAtOnce,
		Pod: kube.Pod{
			Calls: []kube.Call{kube.InNamespace(nodeFeatures, "create", "get", "update")},
			Containers: []kube.Container{program(model.NFDWorker.Name, p.Release.Images.NFD, kube.Requests("5m", "64Mi"),
				[]corev1.EnvVar{kube.NodeName, kube.FieldEnv("POD_UID", "metadata.uid")},
				config,
				FeatureFiles.ReadOnly(),
				// The image is built to look for each host path under /host-.
				kube.HostPath("host-boot", "/boot").At("/host-boot").ReadOnly(),
				kube.HostPath("host-os-release", "/etc/os-release").At("/host-etc/os-release").ReadOnly(),
				kube.HostPath("host-lib", "/lib").At("/host-lib").ReadOnly(),
				kube.HostPath("host-swaps", "/proc/swaps").At("/host-proc/swaps").ReadOnly(),
				kube.HostPath("host-sys", "/sys").At("/host-sys").ReadOnly(),
				kube.HostPath("host-usr-lib", "/usr/lib").At("/host-usr/lib").ReadOnly(),
			)},
		},
	}
}
