package check

import (
	"github.com/gpuloom/gpuloom/internal/finding"
	"github.com/gpuloom/gpuloom/internal/plan"
)

var otherDriver = rule{id: "other-driver", whole: func(f *forecast) []finding.Finding {
	var all findings
	for _, w := range f.Live.DaemonSets {
		isDriver := w.Spec.Template.Labels["app.kubernetes.io/component"] == driver || runsImage(w, "nvidia/driver:", "nvidia/driver@")
		if isDriver && f.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.Driver != nil }) {
			all = append(all, f.clashes(w, "NVIDIA driver", func(g *gpu) bool { return g.isNVIDIA() && g.gets(driver) != nil })...)
		}
	}
	return all
}}
