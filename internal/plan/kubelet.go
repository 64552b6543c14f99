package plan

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/model"
)

// UsualKubeletRoot is the kubelet's --root-dir, unless a runtime names another.
const UsualKubeletRoot = "/var/lib/kubelet"

// KubeletRoot is the kubelet's --root-dir on the pool's nodes.
func (p *Pool) KubeletRoot() string { return cmp.Or(p.Runtime.KubeletRoot, UsualKubeletRoot) }

// UsesKubeletRoot reports whether a vendor that is on has a pod here which may mount a directory below the kubelet's root.
func (p *Pool) UsesKubeletRoot(vendor *model.Vendor) bool {
	offer := p.Offer(vendor)
	return offer.DeviceClass != "" || offer.Metrics != nil || vendor == model.NVIDIA && p.HasComputeDomains()
}
