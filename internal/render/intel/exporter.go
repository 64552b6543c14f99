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
	Reads: kube.Settings("intel.detect", "intel.devices.allow", "intel.metrics"),
	Pod: func(s kube.Scope) kube.Pod {
		config := s.Config("/etc/xpumd", map[string]string{"config.yaml": fmt.Sprintf(exporterConfig, exporterPort)})
		// The GPUs' performance counters are open only to root with this capability.
		security := kube.Confined()
		security.RunAsUser, security.Capabilities.Add = new(int64(0)), []corev1.Capability{"SYS_ADMIN"}
		return kube.Pod{Containers: []kube.Container{{
			Image:    s.Images().IntelExporter,
			Args:     []string{"--config=" + config.Path("config.yaml")},
			Mounts:   []kube.Mount{config},
			Security: security,
			Requests: kube.Requests("10m", "128Mi"),
			// This grants all the node's GPUs, and holds the pod back until the plugin has found them.
			Limits:    corev1.ResourceList{plan.IntelMonitoring: resource.MustParse("1")},
			Ports:     metrics.Ports(exporterPort),
			Readiness: metrics.Listening(),
		}}}
	},
	Objects: func(s kube.Scope) []kube.Object { return metrics.Objects(s, exporterPort) },
}
