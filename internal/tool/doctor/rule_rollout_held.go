package doctor

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// rolloutHeld names the nodes whose unready pods use up a rolling update's maxUnavailable.
var rolloutHeld = rule{id: "rollout-held", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.workloads {
		rolling := w.Spec.UpdateStrategy.RollingUpdate
		if rolling == nil || w.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			continue
		}
		waiting := slices.DeleteFunc(e.outdated(w), func(p *pod) bool { return !p.ready() })
		unready := slices.DeleteFunc(slices.Clone(w.pods), (*pod).ready)
		most, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(w.Status.DesiredNumberScheduled), true)
		if err != nil || len(waiting) == 0 || len(unready) < most {
			continue
		}
		for _, p := range unready {
			n := p.node
			if t := e.trouble(p); n != nil && (t.failed || n.readiness().Status != corev1.ConditionTrue) {
				found = append(found, on(n, report(finding.Warning, "Repair or remove this node, or go back to the earlier version.",
					"this node holds up the rollout of %s, with %s left to update: %s", w, layout.Count(len(waiting), "node"), t.describe())))
			}
		}
	}
	return found
}}
