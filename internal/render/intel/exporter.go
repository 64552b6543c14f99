package intel

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/metrics"
)

const exporterPort = 8080

// exporterConfig is for XPU Manager, which is an OpenTelemetry collector. It is the smallest configuration that serves Prometheus.
const exporterConfig = `receivers:
  intelxpu:
    collection_interval: 5s
    sampling_interval: 1s
exporters:
  prometheus:
    endpoint: "0.0.0.0:%d"
service:
  pipelines:
    metrics:
      receivers: [intelxpu]
      exporters: [prometheus]
`

var exporter = kube.Component{
	Is:    model.IntelExporter,
	Runs:  metrics.Wanted,
	Reads: kube.Settings("intel.detect", "intel.devices.allow", "intel.metrics", "intel.allocation"),
	Pod: func(s kube.Scope) kube.Pod {
		config := s.Config("/etc/xpumd", map[string]string{"config.yaml": fmt.Sprintf(exporterConfig, exporterPort)})
		daemon := kube.Container{
			Image:     s.Images().IntelExporter,
			Args:      []string{"--config=" + config.Path("config.yaml")},
			Mounts:    []kube.Mount{config},
			Requests:  kube.Requests("10m", "128Mi"),
			Ports:     metrics.Ports(exporterPort),
			Readiness: metrics.Listening(),
		}
		if s.Intel.Plugin == model.IntelDRA {
			// A privileged container has all the GPUs that exist at its start. An admin claim would give them
			// too, but its pod could not end once the DRA driver had gone, as it does when the stack is removed.
			daemon.Security = kube.Privileged()
			return kube.Pod{Init: []kube.Container{driverCheck(s).Wait()}, Containers: []kube.Container{daemon}}
		}
		// The GPUs' performance counters are open only to root with this capability.
		daemon.Security = kube.Confined()
		daemon.Security.RunAsUser, daemon.Security.Capabilities.Add = new(int64(0)), []corev1.Capability{"SYS_ADMIN"}
		// This grants all the node's GPUs, and holds the pod back until the plugin has found them.
		daemon.Limits = corev1.ResourceList{plan.IntelMonitoring: resource.MustParse("1")}
		return kube.Pod{Containers: []kube.Container{daemon}}
	},
	Objects: func(s kube.Scope) []kube.Object { return metrics.Objects(s, exporterPort) },
}
