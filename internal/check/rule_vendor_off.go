package check

import "github.com/gpuloom/gpuloom/internal/finding"

var vendorOff = rule{id: "vendor-off", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if vendorOf(g.pool, g.vendor) != nil || g.OwnPlugin(g.vendor) != "" {
		return nil
	}
	return found(finding.Info, "to use it, write `"+g.vendor+": {}`", "the node's %s GPU gets no plugin, as the spec has that vendor off for it", g.vendor)
}}
