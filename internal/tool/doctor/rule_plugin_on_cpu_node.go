package doctor

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// pluginOnCPUNode is a plugin without a selector, failing where there is no GPU.
var pluginOnCPUNode = rule{id: "plugin-on-cpu-node", stack: func(e *exam) (found []finding.Finding) {
	for _, v := range vendors {
		for _, w := range e.all(v.plugins...) {
			for _, p := range w.pods {
				n := e.byName[p.Spec.NodeName]
				if n == nil || p.ready() || n.readiness().Status != corev1.ConditionTrue || e.sign(v, n).text != "" {
					continue
				}
				if t := e.trouble(p); t.failed && p.DeletionTimestamp == nil {
					n.broken = true
					found = append(found, on(n, report(finding.Error,
						"Give the DaemonSet a selector that every GPU node matches, old ones too, such as a label from NFD. "+
							"If this node does have a GPU, repair its driver.",
						"%s runs where nothing shows an %s GPU, and %s", w, v.title, t.describe())))
				}
			}
		}
	}
	return found
}}
