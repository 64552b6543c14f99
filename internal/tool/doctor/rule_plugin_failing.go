package doctor

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// pluginFailing is a device plugin, or the MPS daemon that it needs, that is not Ready.
var pluginFailing = rule{id: "plugin-failing", link: func(c *chain) *finding.Finding {
	if c.vendor == nil {
		return nil
	}
	t := cmp.Or(c.troubleOf(mps), c.troubleOf(c.vendor.plugins...))
	if t.says("nvml", "libnvidia-ml") && !t.ours {
		return t.finding("The plugin cannot reach the driver. Check nvidia-smi on the host, and that the pod runs with NVIDIA's runtime (runtimeClassName).")
	}
	return t.finding("Correct what the message names; a setting for sharing or MIG may not suit these GPUs.")
}}
