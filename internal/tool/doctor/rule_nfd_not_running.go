package doctor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// nfdNotRunning is a node without NFD's labels, in a stack that needs them.
var nfdNotRunning = rule{id: "nfd-not-running", link: func(c *chain) *finding.Finding {
	if c.node.labelledByNFD() || len(c.meant(c.plugins())) > 0 || c.offers() {
		return nil
	}
	workers := c.all(nfdWorker)
	if len(c.meant(workers)) > 0 {
		if t := c.troubleOf(nfdWorker); t != nil {
			return t.finding("The node gets no GPU pods until NFD's worker runs there.")
		}
		return report(c.severity(), "Wait a minute, then read the logs of nfd-worker and nfd-master.",
			"NFD's worker runs, but the node has none of NFD's labels")
	}
	if c.vendor == nil {
		return nil
	}
	if len(workers) > 0 {
		x := exclusionFrom(workers, c.node.Node)
		if x.deliberate {
			return nil
		}
		return report(c.severity(), "Give NFD's worker the toleration or selector that this node needs.", "NFD never labels this GPU node: %s", x)
	}
	needsNFD := func(r corev1.NodeSelectorRequirement) bool { return strings.Contains(r.Key, names.NFDPrefix) }
	if x := c.exclusion(); x != nil && slices.ContainsFunc(x.unmet, needsNFD) || c.vendor == nvidia && c.all(operator) != nil {
		return report(c.severity(), "Install Node Feature Discovery; in a spec, set nfd.mode to install.",
			"the GPU pods are placed by NFD's labels, and the cluster has no NFD")
	}
	return nil
}}
