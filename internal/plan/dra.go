package plan

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// DRAUses is what a pool uses NVIDIA's DRA driver for.
type DRAUses struct {
	// DRA puts the DRA driver in the place of the device plugin.
	DRA bool
	// ExtendedResource lets that driver serve the pods that ask for GPUResource too.
	ExtendedResource bool
	// ComputeDomains adds multi-node NVLink, whoever hands out the GPUs. For a part of a pool, ask Pool.HasComputeDomains.
	ComputeDomains bool
}

// HasComputeDomains reports whether the pool's nodes can join a ComputeDomain. That holds where the platform runs the plugin too.
func (p *Pool) HasComputeDomains() bool {
	n := cmp.Or(p.Whole, p).NVIDIA
	return n != nil && n.ComputeDomains
}

// ServesResourceByDRA reports whether a DRA driver also serves the pods that ask for a resource.
func (o *Offer) ServesResourceByDRA() bool { return o.DeviceClass != "" && o.Resources != nil }

// useDRA puts the vendor's DRA driver in the place of its device plugin.
func (o *Offer) useDRA() {
	o.Plugin, o.DeviceClass = o.Vendor.Doing(model.OffersClaims), o.Vendor.DRADriver
	o.Resources, o.RuntimeClass, o.IgnoresPartitions = nil, "", false
}

// dra plans allocation: dra and nvidia.dra. It runs last, so it sees the rest of the plan and may change the offer.
func (p poolPlanner) dra(n *NVIDIA, s *spec.NVIDIA) {
	uses := ptr.Deref(s.DRA, spec.DRA{})
	n.DRA, n.ComputeDomains = s.Allocation == "dra", uses.ComputeDomains
	switch {
	case n.DRA:
		p.checkDRA(n)
		p.checkDRAFindsDriver("nvidia.allocation", "write `allocation: devicePlugin`")
		n.useDRA()
		p.extendedResource(n, uses.ExtendedResource)
	case uses.ExtendedResource && !p.Refused(p.at("nvidia.allocation")):
		p.Errorf(p.at("nvidia.dra.extendedResource"), "a device plugin offers %s already; write `allocation: dra`, or a `dra` block without this key", GPUResource)
	}
	if n.ComputeDomains && !n.DRA {
		p.checkDRAFindsDriver("nvidia.dra.computeDomains", "turn computeDomains off")
		// The pattern matches the versions before 570.158.
		if n.Driver != nil && matches(`(([1-4][0-9]|5[0-6])[0-9]|570\.([0-9]{1,2}|1[0-4][0-9]|15[0-7]))(\..*)?`, n.Driver.Version) {
			p.Errorf(p.at("nvidia.driver.version"), "ComputeDomains need driver 570.158.01 or later; remove the key, or turn computeDomains off")
		}
	}
}

// extendedResource is a field of the DeviceClass, which the whole cluster shares. So the pools that use DRA must agree on it.
func (p poolPlanner) extendedResource(n *NVIDIA, on bool) {
	if n.ExtendedResource = on; on {
		n.Resources = []Resource{Resource(GPUResource)}
	}
	const setting = "nvidia.dra.extendedResource"
	first := lists.First(p.Pools, func(pool *Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.DRA })
	if first != nil && first.NVIDIA.ExtendedResource != on && !p.Refused(first.at(setting)) && !p.Refused(p.at(setting)) {
		p.Errorf(p.at(setting), "%t here and %t in %s, but one DeviceClass serves the whole cluster; write the same wherever allocation is dra", on, !on, first.path)
	}
}

// DRAWorksOn reports whether the DRA driver can find NVIDIA's driver on a version of the pool's OS.
func (p *Pool) DRAWorksOn(osVersion string) bool {
	return p.Profile.NVIDIA.DRAOSVersions == "" || matches(p.Profile.NVIDIA.DRAOSVersions, osVersion)
}

func (p poolPlanner) checkDRA(n *NVIDIA) {
	if n.Sharing != nil {
		p.refuseSharing("nvidia.sharing")
	}
	if n.MIG.Strategy != "none" || n.MIG.Layout != "" {
		p.Errorf(p.at("nvidia.mig"), "the DRA driver has no MIG strategies, and the MIG manager cannot pause it; with `allocation: dra`, "+
			"write `mig: {}` and partition the GPUs on the host")
	}
	if n.Driver != nil && matches(`([1-4][0-9]|5[0-7])[0-9](\..*)?`, n.Driver.Version) {
		p.Errorf(p.at("nvidia.driver.version"), "DRA needs driver 580 or later; remove the key, or write `allocation: devicePlugin`")
	}
}

func (p poolPlanner) refuseSharing(setting string) {
	p.Errorf(p.at(setting), "only the device plugin shares GPUs this way; with `allocation: dra`, write `sharing: {}` and let pods share a ResourceClaim")
}

// checkDRAFindsDriver is for a setting that runs a program of the DRA driver's on the pool's nodes.
func (p poolPlanner) checkDRAFindsDriver(setting, cure string) {
	if p.Profile.NVIDIA.DRAOSVersions != "" && len(p.OSVersions) == 0 {
		p.Warnf(p.at(setting), "DRA cannot find the driver on older versions of %s; list yours in osVersions to have them checked", p.Profile.Name)
	}
	for i, version := range p.OSVersions {
		if !p.DRAWorksOn(version) {
			p.Errorf(decode.Entry(p.at("osVersions"), i), "DRA cannot find the driver on %s %s; upgrade, or %s", p.Profile.Name, version, cure)
		}
	}
}
