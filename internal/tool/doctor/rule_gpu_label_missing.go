package doctor

import (
	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// gpuLabelMissing is a GPU node without a label that the plugin selects.
var gpuLabelMissing = rule{id: "gpu-label-missing", link: func(c *chain) *finding.Finding {
	x := c.pluginExclusion()
	if x == nil || len(x.reasons) == 0 || x.reasons[0].Cause == placement.Taint || x.reasons[0].Labelled {
		return nil
	}
	return finding.New(finding.ErrorIf(c.Sure), "Have NFD or the node's group set "+x.reasons[0].Key+", or select a label that the node has (in a spec: "+c.Vendor.Name+".detect).",
		"%s, but gets no plugin: %s", c.describeGPUs(), x)
}}
