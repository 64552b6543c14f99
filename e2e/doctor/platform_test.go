package doctor

import (
	"testing"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
)

func TestGKEsQuotaAndPlugin(t *testing.T) {
	c := &clinic{controlplane.NewLimitingCriticalPods(t), t, t.TempDir()}
	c.AddNode("gpu", nodeLabels{
		gpuPresent: "true", osRelease + "ID": "cos", "cloud.google.com/gke-nodepool": "gpus", "cloud.google.com/gke-accelerator": "nvidia-l4",
	})
	c.install("{profile: generic, nfd: {mode: existing}, nvidia: {allocation: platform}}")
	c.expect(result{ID: "pods-refused", Node: "gpu", Message: "insufficient quota to match these scopes"})

	c.Kubectl(nil, "delete", "daemonsets", "--all", "--namespace=gpu-system")
	c.install("{profile: gke, nfd: {mode: existing}, nvidia: {}}")
	c.heal()
	c.expect(result{ID: "resource-missing", Node: "gpu", Message: "left to the platform"})
	c.Offer("gpu", "nvidia.com/gpu", 1)
	c.requireHealthy()
}

// This API server is older than 1.36, and has the feature gate off.
func TestAnExtendedResourceThatTheAPIServerDrops(t *testing.T) {
	c := newClinic(t)
	c.install("{profile: rhel, nfd: {mode: existing}, nvidia: {allocation: dra, dra: {extendedResource: true}}}")
	c.expect(result{ID: "not-applied", Message: "extendedResourceName nvidia.com/gpu"})
}
