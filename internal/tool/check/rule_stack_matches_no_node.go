package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// stackMatchesNoNode gives only a warning if no node is known to have a GPU, since the
// cluster may scale from zero, or its nodes may not be labelled yet.
var stackMatchesNoNode = rule{id: "stack-matches-no-node", whole: func(f *forecast, all *finding.List) {
	if len(f.nodes) == 0 {
		return
	}
	// Other rules report the nodes that await something.
	served := func(g *gpu) bool {
		return g.lead != nil || g.OwnPlugin(g.vendor) != "" || g.awaitsOS() || f.awaitsDetect(g.node, g.vendor)
	}
	if len(f.gpus) > 0 && !slices.ContainsFunc(f.gpus, served) {
		all.Add("", finding.New(finding.Error, "see the findings on each GPU node; `gpuloom init` writes a spec that fits them",
			"the cluster has GPU nodes, and none of them gets a plugin"))
		return
	}
	for _, vendor := range f.Vendors() {
		explained := slices.ContainsFunc(f.nodes, func(n *node) bool { return f.awaitsDetect(n, vendor) })
		if !explained && !slices.ContainsFunc(f.gpus, func(g *gpu) bool { return g.vendor == vendor && served(g) }) {
			all.Add("", finding.New(finding.Warning, "nothing, if such nodes come later or NFD has yet to find their GPUs; otherwise remove `"+vendor.Name+"`",
				"no node is known to get the %s pods", vendor))
		}
	}
}}
