package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var unknownRuntimeClass = rule{id: "unknown-runtime-class", whole: func(f *forecast, all *finding.List) {
	const class = names.RuntimeClass
	exists := f.Has("RuntimeClass", class) || f.Any(func(pool *plan.Pool) bool { return pool.Runtime.OwnsRuntimeClass })
	for _, pod := range f.Pods {
		switch name := pod.Spec.RuntimeClassName; {
		case name == nil || *name != class:
		case exists:
			all.Add("", f.missingHandler(pod))
		default:
			all.Add("", finding.New(finding.Warning, "remove runtimeClassName; this stack needs none",
				"%s names the RuntimeClass %s, which the stack does not render; without it the pod is refused", pod.Source, class))
		}
	}
}}

// missingHandler is for a pod that names the RuntimeClass. That serves the whole cluster, though only some nodes may have its handler.
func (f *forecast) missingHandler(pod Pod) *finding.Finding {
	var pools []*plan.Pool
	for _, r := range f.requestsBy(pod) {
		if r.vendor == model.NVIDIA {
			pools = append(pools, lists.Map(r.selected, func(n *node) *plan.Pool { return n.pool })...)
		}
	}
	if len(f.nodes) == 0 {
		pools = slices.Concat(lists.Map(f.Pools, (*plan.Pool).Parts)...)
	}
	const fix, message = "remove runtimeClassName, or keep the pod off such nodes", "%s names the RuntimeClass %s, and cannot start on a node that lacks that handler; "
	bare := lists.Where(pools, func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.NoToolkit })
	if bare != nil {
		return finding.New(finding.ErrorIf(len(bare) == len(pools)), fix,
			message+"under profile %s, those with the platform's plugin have no toolkit", pod.Source, names.RuntimeClass, bare[0].Profile.Name)
	}
	for _, pool := range pools {
		if handler := pool.Profile.NVIDIA.RuntimeHandler; pool.NVIDIA != nil && !pool.NVIDIA.InstallToolkit && handler != "" && handler != names.RuntimeClass {
			return finding.New(finding.Warning, fix, message+"profile %s calls the host's %s", pod.Source, names.RuntimeClass, pool.Profile.Name, handler)
		}
	}
	return nil
}
