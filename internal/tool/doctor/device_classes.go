package doctor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/model"
)

// extendedResourceNeeds says when an API server keeps a DeviceClass's extendedResourceName. Otherwise it drops the field without a word.
const extendedResourceNeeds = "Kubernetes 1.36, or the feature gate DRAExtendedResource on the control plane and the kubelets"

// extendedResources holds, by DeviceClass, the resource for which the scheduler takes a device of that class, or "".
func (e *exam) extendedResources() map[string]corev1.ResourceName {
	if e.classes == nil {
		e.classes = map[string]corev1.ResourceName{}
		list := cluster.Resource{APIVersion: resourceSlices.APIVersion, Plural: "deviceclasses"}
		e.classesUnread = cluster.Unread == cluster.Visit(e.Survey, list, "", func(c *resourcev1.DeviceClass) {
			e.classes[c.Name] = corev1.ResourceName(ptr.Deref(c.Spec.ExtendedResourceName, ""))
		})
	}
	return e.classes
}

// nodesOffering lists the nodes on which a pod can get a resource: from a device plugin, or from a DRA driver whose class stands for it.
// known is false if something that could show more of them was not read.
func (e *exam) nodesOffering(name corev1.ResourceName) (offering []*node, known bool) {
	var devices map[string]int
	vendor := model.VendorOf(name)
	usesDRA := e.workloads.of(vendor).doing(model.OffersClaims) != nil
	if usesDRA && e.extendedResources()[vendor.DRADriver] == name {
		devices = e.sliceDevices(vendor)
	}
	offering = slices.DeleteFunc(slices.Clone(e.nodes), func(n *node) bool { return n.Status.Allocatable.Name(name, "").IsZero() && devices[n.Name] == 0 })
	return offering, !usesDRA || !e.classesUnread && !e.slicesUnread
}
