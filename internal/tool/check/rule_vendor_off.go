package check

import "github.com/gpuloom/gpuloom/internal/tool/finding"

var vendorOff = rule{id: "vendor-off", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if g.offer != nil || g.OwnPlugin(g.vendor) != "" {
		return nil
	}
	return finding.New(finding.Info, "to use it, write `"+g.vendor.Name+": {}`", "the node's %s GPU gets no plugin, as the spec does not turn that vendor on for this node", g.vendor)
}}
