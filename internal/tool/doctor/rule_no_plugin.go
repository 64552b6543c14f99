package doctor

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// noPlugin is a GPU node in a cluster that has no plugin of that vendor.
var noPlugin = rule{id: "no-plugin", link: func(c *chain) *finding.Finding {
	if c.vendor == nil || c.plugins() != nil || c.offers() {
		return nil
	}
	severity := c.severity()
	// Beside another vendor's stack, it may be an integrated GPU that nobody wants.
	if !c.wants(c.vendor) && (c.wanted != nil || slices.ContainsFunc(vendors, c.wants)) {
		severity = finding.Info
	}
	return report(severity, "Install one: write `"+c.vendor.name+": {}` in a spec, and apply it. An operator makes its plugin only once its custom resource exists.",
		"the node has an %s GPU, going by %s, but the cluster has no %[1]s device plugin", c.vendor.title, c.sign.text)
}}
