package doctor

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// podBlocked is a pod that yields to another DaemonSet's pod with the same job.
var podBlocked = rule{id: "pod-blocked", link: func(c *chain) *finding.Finding {
	job := func(p *pod) component {
		if p.component == dra {
			return plugin
		}
		return p.component
	}
	for _, waiting := range c.node.pods {
		if waiting.Spec.NodeName != "" || !strings.Contains(condition(waiting.Pod, corev1.PodScheduled).Message, "anti-affinity") {
			continue
		}
		for _, holder := range c.node.pods {
			if holder.Spec.NodeName == "" || holder.DeletionTimestamp != nil || job(holder) != job(waiting) {
				continue
			}
			name := "Pod " + holder.Namespace + "/" + holder.Name
			if holder.owner != nil {
				name = holder.owner.String()
			}
			return report(finding.Error, "Delete the one that should go. Drain the node first if it is a driver.",
				"%s holds the node, so %s", name, c.trouble(waiting).describe())
		}
	}
	return nil
}}
