package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// twoPlugins gives only a warning if the pool's profile is made for Bottlerocket. Its plugin
// can be turned off, and the node does not show whether it was.
var twoPlugins = rule{id: "two-plugins", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	platform := g.OwnPlugin(g.vendor)
	if platform == "" || g.plugin == nil {
		return nil
	}
	meant := g.OS.ID == "bottlerocket" && slices.Contains(g.pool.Profile.OS.IDs, g.OS.ID)
	return finding.New(finding.ErrorIf(!meant), "keep the stack off the node with nodeSelector, or with NFD and a profile that names its OS",
		"%s runs its own device plugin, and the node will get %s too", platform, g.plugin.Name)
}}
