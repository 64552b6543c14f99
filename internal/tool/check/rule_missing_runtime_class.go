package check

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var missingRuntimeClass = rule{id: "missing-runtime-class", whole: func(f *forecast, all *finding.List) {
	for _, r := range f.requests() {
		if r.Spec.RuntimeClassName != nil || vendorOf(r.resource) != model.NVIDIA {
			continue
		}
		for _, plugin := range f.pluginsFor(r) {
			if class := plugin.Pod().RuntimeClassName; class != nil && !strings.Contains(plugin.Env(listStrategy), "cdi-") {
				all.Add("", finding.New(finding.Error, "add `runtimeClassName: "+*class+"` to the pod",
					"%s will start without its GPU, unless the host has made NVIDIA's runtime the default", r.Source))
				break
			}
		}
	}
}}

// pluginsFor lists the NVIDIA plugins on the nodes that the request selects. If it selects none, every plugin is listed.
func (f *forecast) pluginsFor(r request) []*workload {
	return lists.Where(f.daemonSets, func(w *workload) bool {
		return w.component == model.NVIDIAPlugin &&
			(len(r.selected) == 0 || slices.ContainsFunc(r.selected, func(n *node) bool { return slices.Contains(n.pods, w) }))
	})
}
