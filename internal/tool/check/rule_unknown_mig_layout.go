package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// unknownMIGLayout is a node whose label asks for a layout that the spec does not have.
var unknownMIGLayout = rule{id: "unknown-mig-layout", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	layout := g.Labels[names.MIGLayout]
	if layout == "" || !g.getsNVIDIAPlugin() || !g.pool.NVIDIA.MIG.FollowsLabel() || slices.Contains(g.pool.NVIDIA.MIG.Choices(), layout) {
		return nil
	}
	return finding.New(finding.Error, "change the label, or describe that layout under nvidia.mig.layouts",
		"the label %s names the layout %s, which the spec does not have, so the node gets no MIG manager and nothing partitions its GPUs", names.MIGLayout, layout)
}}
