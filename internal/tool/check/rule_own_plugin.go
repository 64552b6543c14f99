package check

import "github.com/gpuloom/gpuloom/internal/tool/finding"

var ownPlugin = rule{id: "own-plugin", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	platform := g.OwnPlugin(g.vendor)
	switch {
	case platform == "" || g.plugin != nil:
		return nil
	case g.lead != nil:
		return finding.New(finding.Info, "nothing; sharing and MIG are set on the platform", "%s runs its own device plugin, so the stack adds none", platform)
	}
	return finding.New(finding.Info, "nothing; the spec's settings do not reach this node", "%s runs its own device plugin, and the stack stays away", platform)
}}
