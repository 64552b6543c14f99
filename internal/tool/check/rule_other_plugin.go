package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var otherPlugin = rule{id: "other-plugin", whole: func(f *forecast, all *finding.List) {
	for _, w := range f.others(model.PluginJobs...) {
		if vendor := w.component.Vendor; slices.Contains(f.Vendors(), vendor) {
			countedOn := w.component.Job == model.OffersResources && f.Any(func(pool *plan.Pool) bool { return pool.Offer(vendor).ByPlatform() })
			f.reportClashes(all, w, vendor.Name+" plugin", countedOn, func(g *gpu) bool { return g.vendor == vendor && g.plugin != nil })
		}
	}
	// NVIDIA's own DaemonSet has one container for the GPUs, and another for ComputeDomains.
	for _, w := range f.others(model.JoinsDomains, model.OffersClaims) {
		if podspec.Container(w.Pod(), "compute-domains") != nil && f.Any((*plan.Pool).HasComputeDomains) {
			f.reportClashes(all, w, "plugin for ComputeDomains", false, func(g *gpu) bool { return g.vendor == model.NVIDIA && g.gets(model.NVIDIADomainPlugin) != nil })
		}
	}
}}
