package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var otherPlugin = rule{id: "other-plugin", whole: func(f *forecast, all *finding.List) {
	for _, w := range f.others(model.PluginJobs...) {
		if vendor := w.component.Vendor; slices.Contains(f.Vendors(), vendor) {
			f.reportClashes(all, w, vendor.Name+" plugin", func(g *gpu) bool { return g.vendor == vendor && g.plugin != nil })
		}
	}
}}
