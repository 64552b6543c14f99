package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

func isGPU(name corev1.ResourceName) bool { return vendorOf(name) != nil }

// vendorOf returns the vendor whose plugin would offer a resource, or nil.
func vendorOf(name corev1.ResourceName) *model.Vendor {
	if name == plan.IntelMonitoring {
		return model.Intel
	}
	// A name in the wrong letter case still counts as the vendor's, so that the mistake is reported.
	return model.VendorOf(corev1.ResourceName(strings.ToLower(string(name))))
}

// offers reports whether the node will have a GPU resource: from our plugin, or else from the one that it has now.
func (n *node) offers(name corev1.ResourceName) bool {
	vendor := vendorOf(name)
	offer := n.pool.Offer(vendor)
	if offer != nil && !offer.ByPlatform() && slices.ContainsFunc(n.pods, func(w *workload) bool { return w.component == offer.Plugin }) {
		return offer.Has(name)
	}
	amount := n.Status.Allocatable[name]
	// A platform's plugin that has yet to start is taken to offer whole GPUs.
	awaited := n.Has(vendor) && vendor.Count(n.Status.Allocatable) == 0 && (offer.ByPlatform() || n.OwnPlugin(vendor) != "")
	return !amount.IsZero() || awaited && string(name) == plan.GPUResource
}
