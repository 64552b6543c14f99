package doctor

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// pluginFailing is a plugin, or the MPS daemon that it needs, that is not Ready.
var pluginFailing = rule{id: "plugin-failing", link: func(c *chain) *finding.Finding {
	t := cmp.Or(c.troubleOf(model.SharesGPUs), c.troubleOf(model.OffersResources), c.troubleOf(model.OffersClaims))
	// gpuloom's own plugin starts only once the driver has answered.
	if t.says("nvml", "libnvidia-ml") && !t.ours {
		return t.finding("The plugin cannot reach the driver. Check nvidia-smi on the host, and that the pod runs with " + c.Vendor.Title + "'s runtime (runtimeClassName).")
	}
	if c.byClaims() {
		return t.finding("Correct what the message names. A DRA driver needs Kubernetes 1.34, and the kubelet's real directory (in a spec: runtime).")
	}
	return t.finding("Correct what the message names; a setting for sharing or MIG may not suit these GPUs.")
}}
