package importer

import (
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

// The values of a vendor's allocation.
const (
	byPlugin   = "devicePlugin"
	byClaims   = "dra"
	byPlatform = "platform"
)

// always is the handsOut of a chart that has no switch for its plugin.
func always(job model.Job) func(*node) model.Job { return func(*node) model.Job { return job } }

func (im *importer) installOf(values *node) install {
	return im.old[slices.IndexFunc(im.old, func(in install) bool { return in.values == values })]
}

// hasJob reports whether one of the old stack's charts hands out a vendor's GPUs in this way.
func (im *importer) hasJob(vendor *model.Vendor, job model.Job) bool {
	return slices.ContainsFunc(im.old, func(in install) bool { return in.chart.vendor == vendor && in.chart.handsOut(in.values) == job })
}

// keepPlugin is for NVIDIA's device plugin, which the spec has by default unless every node of the profile has the platform's.
func (im *importer) keepPlugin(from *node) {
	if !im.plan.Pools[0].NVIDIA.ByPlatform() {
		return
	}
	if im.try(func(s *spec.Stack) { s.NVIDIA.Allocation = byPlugin }) != nil {
		from.settled = true
		im.caution("Profile %s's hosts run a device plugin of their own, and a node must not run two. So the spec leaves the GPUs to that one. "+
			"If you have turned it off, turn it on again, or follow `gpuloom explain docs/profiles/%[1]s.md` to run gpuloom's.", im.Profile.Name)
	}
}

// withoutPlugin is for a chart whose device plugin is off. Another chart may hand out the GPUs, or else the platform does.
func (im *importer) withoutPlugin(enabled *node) {
	n := im.stack.NVIDIA
	switch {
	case im.hasJob(model.NVIDIA, model.OffersResources) || im.hasJob(model.NVIDIA, model.OffersClaims):
	case n.Driver.Mode == spec.Container || im.hasToolkitContainer():
		im.note(enabled, Lost, "The files do not show what hands out the GPUs, and no platform's plugin goes with a driver or toolkit container. "+
			"So the spec runs gpuloom's plugin; remove the other. If that is NVIDIA's DRA driver, import again with its chart's values too.")
		im.hostSteps = append(im.hostSteps, "Remove whatever else hands out NVIDIA's GPUs now, since a node must not run two plugins.")
	case im.carry(enabled, func(s *spec.Stack) { s.NVIDIA.Allocation, s.NVIDIA.Toolkit = byPlatform, im.hostToolkit() }) && im.Profile.NVIDIA.PlatformPlugin == nil:
		im.assume("The files show no device plugin, so the spec leaves that to the hosts. On a platform that runs one, import again with its profile: " +
			profilesWith(func(facts spec.ProfileNVIDIA) bool { return facts.PlatformPlugin != nil }) +
			". If NVIDIA's DRA driver hands out the GPUs, import again with its chart's values too.")
	}
}

// useClaims makes the spec's allocation DRA, or only a pool's if the vendor's device plugin serves other nodes. It reports whether it did.
func (im *importer) useClaims(from *node, vendor *model.Vendor, change func(*spec.Stack)) bool {
	if im.hasJob(vendor, model.OffersResources) {
		if im.claimPool(vendor) {
			return true
		}
		if im.sparePool(vendor) {
			im.spareClaims = im.spareClaims || vendor == model.NVIDIA
			im.caution("The files have both %s's device plugin and its DRA driver, and a node must not run both, since each would hand out the same GPUs. "+
				"Every node gets the plugin, and the DRA driver is in a pool that has no nodes yet. Pods with a ResourceClaim for a GPU stay Pending until you "+
				"move nodes there, with `kubectl label node NODE --overwrite %s=%s`.", vendor.Title, im.stack.PoolLabel, claimPoolName(vendor))
			return true
		}
		im.note(from, Lost, "The files have both %s's device plugin and its DRA driver, and a node must not run both, so the spec has the plugin. "+
			"Import could not add a pool for the DRA driver beside the spec's other settings. "+
			"For the nodes that use DRA, make a pool with `%s.allocation: dra` (`gpuloom explain docs/pools.md`).", vendor.Title, vendor.Name)
		return false
	}
	return im.carry(from, change)
}

// computeDomains carries the switch that the operator and the DRA driver's chart both have on by default.
func (im *importer) computeDomains(enabled *node) bool {
	on, written := im.boolean(enabled)
	if written && !on || !im.carry(enabled, func(s *spec.Stack) {
		// The old pods ran on the plugin's nodes too, unless a label told the two apart.
		if draIn(s).ComputeDomains = true; im.spareClaims {
			ensure(&s.NVIDIA.DRA).ComputeDomains = true
		}
	}) {
		return false
	}
	if !written {
		im.assume("The chart runs ComputeDomains by default, so the spec does too, and their controller may create privileged pods. " +
			"Without multi-node NVLink, remove nvidia.dra.computeDomains.")
	}
	return true
}

func allocationIn(s *spec.Stack, vendor *model.Vendor) *string {
	switch vendor {
	case model.NVIDIA:
		return &s.NVIDIA.Allocation
	case model.Intel:
		return &s.Intel.Allocation
	}
	return &s.AMD.Allocation
}

// warnOfMissingPlugin is for a vendor of which the files have only an exporter or a labeller.
func (im *importer) warnOfMissingPlugin() {
	for _, vendor := range im.plan.Vendors() {
		if !slices.ContainsFunc(im.old, func(in install) bool { return in.chart.vendor == vendor && in.chart.role != companionRole }) {
			im.caution("The files do not show what hands out %s's GPUs, so the spec has a device plugin with gpuloom's defaults. "+
				"Import again with the files of your plugin too.", vendor.Title)
		}
	}
}
