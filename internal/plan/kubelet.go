package plan

import "github.com/gpuloom/gpuloom/internal/model"

// UsesKubeletRoot reports whether a vendor that is on has a pod here which may mount a directory below the kubelet's root.
func (p *Pool) UsesKubeletRoot(vendor *model.Vendor) bool {
	offer := p.Offer(vendor)
	return offer.DeviceClass != "" || offer.Metrics != nil || vendor == model.NVIDIA && p.HasComputeDomains()
}
