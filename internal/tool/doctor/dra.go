package doctor

import (
	"cmp"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

var resourceSlices = cluster.Resource{APIVersion: "resource.k8s.io/v1", Plural: "resourceslices"}

// sliceDevices counts, by node, the devices in the ResourceSlices of a vendor's DRA driver.
func (e *exam) sliceDevices(vendor *model.Vendor) map[string]int {
	if e.devices[vendor] == nil {
		e.devices[vendor] = map[string]int{}
		outcome := cluster.Visit(e.Survey, resourceSlices, "spec.driver="+vendor.DRADriver, func(s *resourcev1.ResourceSlice) {
			if node := s.Spec.NodeName; node != nil {
				e.devices[vendor][*node] += len(s.Spec.Devices)
			}
		})
		e.slicesUnread = e.slicesUnread || outcome == cluster.Unread
	}
	return e.devices[vendor]
}

// claimedVendor is the vendor of a GPU that the pod claims, or nil if it claims only other kinds of device.
func (e *exam) claimedVendor(p *gpuPod) *model.Vendor {
	if e.claims == nil {
		e.readClaims()
	}
	return cmp.Or(lists.Map(p.Claims, func(name string) *model.Vendor { return e.claims[name] })...)
}

func (e *exam) readClaims() {
	e.claims = map[string]*model.Vendor{}
	cluster.Visit(e.Survey, cluster.Resource{APIVersion: resourceSlices.APIVersion, Plural: "resourceclaims"}, "", func(c *resourcev1.ResourceClaim) {
		name := c.Namespace + "/" + c.Name
		for _, r := range c.Spec.Devices.Requests {
			if r.Exactly != nil {
				e.claims[name] = cmp.Or(e.claims[name], model.VendorOfClass(r.Exactly.DeviceClassName))
			}
			for _, choice := range r.FirstAvailable {
				e.claims[name] = cmp.Or(e.claims[name], model.VendorOfClass(choice.DeviceClassName))
			}
		}
	})
}
