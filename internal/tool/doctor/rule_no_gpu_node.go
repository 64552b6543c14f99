package doctor

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// noGPUNode keeps a cluster with nothing to examine from looking healthy.
var noGPUNode = rule{id: "no-gpu-node", stack: func(e *exam) []finding.Finding {
	if slices.ContainsFunc(e.nodes, func(n *node) bool { return n.broken || e.chains(n)[0].vendor != nil }) {
		return nil
	}
	return []finding.Finding{*report(finding.Warning,
		"Check the kubeconfig's context. If a node does have a GPU, check that lspci there lists it, and that NFD runs.",
		"no node shows a GPU in its labels, taints, instance type or resources")}
}}
