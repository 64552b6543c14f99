package doctor

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// podFailing is a pod that GPUs work without, such as an exporter, on a node that is otherwise sound.
var podFailing = rule{id: "pod-failing", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.workloads {
		if w.component == operator || w.component == nfdMaster {
			continue
		}
		for _, p := range w.pods {
			n := p.node
			if p.ready() || n != nil && (n.broken || n.readiness().Status != corev1.ConditionTrue) {
				continue
			}
			if t := e.trouble(p); t.failed {
				f := report(finding.Warning, t.more(), "%s", t.describe())
				if n != nil {
					f.Node = n.Name
				}
				found = append(found, *f)
			}
		}
	}
	return found
}}
