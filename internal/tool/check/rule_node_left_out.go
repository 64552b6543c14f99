package check

import (
	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var nodeLeftOut = rule{id: "node-left-out", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	choice := g.noPlugin.First(placement.Choice)
	if choice == nil || g.OwnPlugin(g.vendor) != "" {
		return nil
	}
	return finding.New(finding.Info, "nothing, if that is meant; otherwise change the label or the spec", "the node's %s GPU gets no plugin: %s", g.vendor, choice)
}}
