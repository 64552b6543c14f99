package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/nodes"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const intelMonitoring = "gpu.intel.com/monitoring"

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

func isGPU(name corev1.ResourceName) bool { return vendorOfResource(name) != "" }

func vendorOfResource(name corev1.ResourceName) string {
	for _, v := range nodes.Vendors {
		// In another letter case it is a slip to report, and not someone else's resource.
		if v.Owns(corev1.ResourceName(strings.ToLower(string(name)))) {
			return v.Name
		}
	}
	return ""
}

// offered lists the resources of a pool's plugin. A final * stands for what only the hardware can tell.
func offered(pool *plan.Pool, vendor string) []string {
	switch {
	case vendorOf(pool, vendor) == nil:
		return nil
	case vendor == nodes.Intel && pool.Intel.Metrics != nil:
		return []string{"gpu.intel.com/i915", "gpu.intel.com/xe", intelMonitoring}
	case vendor == nodes.Intel:
		return []string{"gpu.intel.com/i915", "gpu.intel.com/xe"}
	case vendor == nodes.AMD && pool.AMD.ResourceNaming == "mixed":
		return []string{"amd.com/*"}
	case vendor == nodes.AMD:
		return []string{"amd.com/gpu"}
	case pool.NVIDIA.DRA:
		return nil
	}
	var resources []string
	for _, resource := range pool.NVIDIA.Resources() {
		resources = append(resources, pool.NVIDIA.Offered(resource))
	}
	if mig := pool.NVIDIA.MIG; mig.Strategy == "mixed" && mig.Layout == "" {
		resources = append(resources, "nvidia.com/mig-*")
	}
	return resources
}

func poolOffers(pool *plan.Pool, name corev1.ResourceName) bool {
	return slices.ContainsFunc(offered(pool, vendorOfResource(name)), func(resource string) bool {
		prefix, open := strings.CutSuffix(resource, "*")
		return resource == string(name) || open && strings.HasPrefix(string(name), prefix)
	})
}

// offers reports whether the node will have a GPU resource: from our plugin, or else from the one that it has now.
func (n *node) offers(name corev1.ResourceName) bool {
	vendor := vendorOfResource(name)
	plugin := pluginComponent(n.pool, vendor)
	if slices.ContainsFunc(n.pods, func(w *workload) bool { return w.Component() == plugin }) {
		return poolOffers(n.pool, name)
	}
	amount := n.Status.Allocatable[name]
	return !amount.IsZero() || name == plan.GPUResource && n.Has(vendor) && n.OwnPlugin(vendor) != ""
}
