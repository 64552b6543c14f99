package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var otherDriver = rule{id: "other-driver", whole: func(f *forecast, all *finding.List) {
	for _, w := range f.others(model.RunsDriver) {
		if f.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.Driver != nil }) {
			countedOn := slices.ContainsFunc(f.gpus, func(g *gpu) bool { return g.NeedsInstaller() && w.fits(g.node) })
			f.reportClashes(all, w, "NVIDIA driver", countedOn, func(g *gpu) bool { return g.getsNVIDIAPlugin() && g.gets(model.NVIDIADriver) != nil })
		}
	}
}}
