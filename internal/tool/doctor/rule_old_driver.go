package doctor

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// oldDriver is a driver or toolkit pod that still runs from an earlier template, because its DaemonSet replaces no pod by itself.
var oldDriver = rule{id: "old-driver", whole: func(e *exam, found *finding.List) {
	for _, w := range e.workloads.doing(model.RunsDriver, model.InstallsToolkit) {
		if w.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
			continue
		}
		for _, p := range e.outdated(w) {
			has, wants := p.mainContainer(&p.Spec).Image, w.mainContainer(&w.Spec.Template.Spec).Image
			if has == wants {
				has, wants = "with earlier settings", "new ones"
			}
			found.Add(p.nodeName, finding.New(finding.Warning,
				"One node at a time: drain it, delete that pod, wait for the validator to be Ready, and uncordon it.",
				"the %s pod runs %s; %s has %s, but replaces a pod only when it is deleted", w.component, has, w, wants))
		}
	}
}}
