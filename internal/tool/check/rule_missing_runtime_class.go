package check

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var missingRuntimeClass = rule{id: "missing-runtime-class", whole: func(f *forecast, all *finding.List) {
	for _, r := range f.requests() {
		if r.Spec.RuntimeClassName != nil || r.vendor != model.NVIDIA || r.byClaim {
			continue
		}
		if class := f.classFor(r); class != "" {
			all.Add("", finding.New(finding.Error, "add `runtimeClassName: "+class+"` to the pod",
				"%s will start without its GPU, unless the host has made NVIDIA's runtime the default", r.Source))
		}
	}
}}

// classFor names a RuntimeClass that a request needs on one of the nodes that it selects, or on any node if it selects none.
func (f *forecast) classFor(r request) string {
	needy := lists.Where(r.selected, func(n *node) bool { return !n.hasNVIDIAByDefault() })
	// Our own plugin is read as rendered, since a patch can change how it hands out GPUs.
	for _, w := range f.daemonSets {
		if class := w.Pod().RuntimeClassName; w.component == model.NVIDIAPlugin && class != nil && !strings.Contains(w.Env(listStrategy), "cdi-") &&
			(len(r.selected) == 0 || slices.ContainsFunc(needy, func(n *node) bool { return slices.Contains(n.pods, w) })) {
			return *class
		}
	}
	pools := f.Pools
	if len(r.selected) > 0 {
		pools = lists.Map(needy, func(n *node) *plan.Pool { return n.pool })
	}
	for _, pool := range pools {
		if offer := pool.Offer(model.NVIDIA); offer.ByPlatform() && offer.RuntimeClass != "" {
			return offer.RuntimeClass
		}
	}
	return ""
}
