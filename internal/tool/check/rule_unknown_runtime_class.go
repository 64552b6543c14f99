package check

import (
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var unknownRuntimeClass = rule{id: "unknown-runtime-class", whole: func(f *forecast, all *finding.List) {
	const class = names.RuntimeClass
	if f.Has("RuntimeClass", class) || f.Any(func(pool *plan.Pool) bool { return pool.Runtime.OwnsRuntimeClass }) {
		return
	}
	for _, pod := range f.Pods {
		if name := pod.Spec.RuntimeClassName; name != nil && *name == class {
			all.Add("", finding.New(finding.Warning, "remove runtimeClassName; this stack needs none",
				"%s names the RuntimeClass %s, which the stack does not render; without it the pod is refused", pod.Source, class))
		}
	}
}}
