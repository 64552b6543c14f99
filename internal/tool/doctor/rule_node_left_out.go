package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// nodeLeftOut is a GPU node that someone has kept the stack off.
var nodeLeftOut = rule{id: "node-left-out", link: func(c *chain) *finding.Finding {
	const fix = "If that is not meant, change the label or the selector."
	if c.vendor == nvidia {
		// The GPU Operator answers these by removing the labels that its pods select.
		for _, optOut := range []string{deployPrefix + "operands=false", "nvidia.com/gpu.workload.config=vm-passthrough", "nvidia.com/gpu.workload.config=vm-vgpu"} {
			if key, value, _ := strings.Cut(optOut, "="); c.node.Labels[key] == value {
				return report(finding.Info, fix, "the node has %s, so it gets no NVIDIA pods", optOut)
			}
		}
	}
	if x := c.exclusion(); x != nil && x.deliberate {
		return report(finding.Info, fix, "the node gets no %s plugin: %s", c.vendor.title, x)
	}
	return nil
}}
