package check

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// unknownMIGLayout is a node whose label asks the MIG manager for a layout that it does not have.
var unknownMIGLayout = rule{id: "unknown-mig-layout", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if !g.getsNVIDIAPlugin() || g.gets(model.NVIDIAMIGManager) == nil {
		return nil
	}
	mig, layout := g.pool.NVIDIA.MIG, g.Labels[names.MIGLayout]
	if !mig.FollowsLabel() || mig.Knows(layout) {
		return nil
	}
	return finding.New(finding.Error, "change the label, or describe that layout under nvidia.mig.layouts",
		"the label %s names the layout %s, which the spec does not have, so the MIG manager will fail and leave the GPUs as they are", names.MIGLayout, layout)
}}
