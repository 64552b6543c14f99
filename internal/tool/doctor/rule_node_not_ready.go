package doctor

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// nodeNotReady comes first, because such a node's pod statuses are stale.
var nodeNotReady = rule{id: "node-not-ready", link: func(c *chain) *finding.Finding {
	ready := c.node.readiness()
	if ready.Status == corev1.ConditionTrue {
		return nil
	}
	severity := c.severity()
	if c.vendor == nil || !c.wants(c.vendor) {
		severity = finding.Info
	}
	return report(severity, "Bring the node and its kubelet back. For more: kubectl describe node NODE",
		"the node is not Ready: %s", quote(cmp.Or(ready.Message, ready.Reason, "its kubelet has not reported")))
}}
