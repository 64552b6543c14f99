package doctor

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// oldToolkit is the first release's toolkit pod, on a node that it has taken down or may yet.
var oldToolkit = rule{id: "old-toolkit", stack: func(e *exam) (found []finding.Finding) {
	for _, n := range e.nodes {
		exposure := (&nodes.Node{Node: n.Node}).OldToolkitExposure()
		for _, p := range n.pods {
			if !p.oldToolkit || exposure == nodes.Unexposed {
				continue
			}
			f := report(finding.Warning, "Apply a new render, and then delete the node's nvidia-toolkit pod. Running jobs are not disturbed.",
				"the node runs a toolkit pod of an earlier gpuloom; %s", nodes.OldToolkitDanger)
			if n.readiness().Status != corev1.ConditionTrue {
				f.Message += "; the node is not Ready, which may be why"
				f.Fix = nodes.OldToolkitRecovery
			}
			found = append(found, on(n, f))
		}
	}
	return found
}}
