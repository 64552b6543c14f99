package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// nodeExcluded is a GPU node whose taint, OS or architecture keeps the plugin off.
var nodeExcluded = rule{id: "node-excluded", link: func(c *chain) *finding.Finding {
	x := c.exclusion()
	if x == nil || c.paused() != nil {
		return nil
	}
	fix := "Widen the selector; in a spec, choose the node's profile, or give the node a pool that has it."
	if len(x.unmet) == 0 {
		fix = "Add the toleration to the DaemonSet; in a spec, to tolerations."
	}
	return report(c.severity(), fix, "the node has an %s GPU, going by %s, but gets no plugin: %s", c.vendor.title, c.sign.text, x)
}}
