package check

import "github.com/gpuloom/gpuloom/internal/tool/finding"

var ownPlugin = rule{id: "own-plugin", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	platform := g.OwnPlugin(g.vendor)
	if platform == "" || g.plugin != nil {
		return nil
	}
	return finding.New(finding.Info, "nothing; the spec's settings do not reach this node", "%s runs its own device plugin, so the stack stays away", platform)
}}
