package doctor

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// oldDriver is a driver or toolkit pod that OnDelete has left on an earlier template.
var oldDriver = rule{id: "old-driver", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.all(driver, toolkit) {
		if w.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			continue
		}
		for _, p := range e.outdated(w) {
			change := "earlier settings than"
			if old := p.Spec.Containers[0]; old.Image != imageOf(&w.Spec.Template.Spec, old.Name) {
				change = old.Image + ", not the " + w.Spec.Template.Spec.Containers[0].Image + " of"
			}
			found = append(found, on(p.node, report(finding.Warning,
				"One node at a time: drain it, delete that pod, wait for the validator to be Ready, and uncordon it.",
				"the %s pod runs %s %s, which updates OnDelete", w.component, change, w)))
		}
	}
	return found
}}
