package amd

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/metrics"
)

const exporterPort = 5000

var exporter = kube.Component{
	Is:    model.AMDExporter,
	Runs:  metrics.Wanted,
	Reads: kube.AndKubelet(kube.Settings("amd.detect", "amd.metrics")),
	Pod: func(s kube.Scope) kube.Pod {
		return kube.Pod{
			Init: []kube.Container{driverCheck(s).Wait()},
			Containers: []kube.Container{{
				Image: s.Images().AMDExporter,
				// The exporter learns the workloads' names from the kubelet's socket, so it needs no API server.
				Args:      []string{"-monitor-gpu=true", "-monitor-nic=false", "-enable-k8s=false", "-enable-slurm-scl=false"},
				Env:       []corev1.EnvVar{kube.NodeName, kube.Env("METRICS_EXPORTER_PORT", strconv.Itoa(exporterPort))},
				Mounts:    []kube.Mount{hostSys, hostDev, s.PodResources(), kube.EmptyDir("health-socket", "/var/lib/amd-metrics-exporter")},
				Security:  kube.Privileged(),
				Requests:  kube.Requests("100m", "512Mi"),
				Ports:     metrics.Ports(exporterPort),
				Readiness: metrics.Listening(),
			}},
		}
	},
	Objects: func(s kube.Scope) []kube.Object { return metrics.Objects(s, exporterPort) },
}
