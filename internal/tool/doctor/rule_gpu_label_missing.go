package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// gpuLabelMissing is a GPU node without a label that the plugin selects.
var gpuLabelMissing = rule{id: "gpu-label-missing", link: func(c *chain) *finding.Finding {
	x := c.exclusion()
	if x == nil || x.missingLabel() == "" {
		return nil
	}
	return report(c.severity(), "Have NFD or the node's group set "+x.missingLabel()+", or select a label that the node has (in a spec: "+c.vendor.name+".detect).",
		"the node has an %s GPU, going by %s, but gets no plugin: %s", c.vendor.title, c.sign.text, x)
}}
