package plan

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
)

// DRAUses is what a pool uses NVIDIA's DRA driver for.
type DRAUses struct {
	// DRA puts the DRA driver in the place of the device plugin.
	DRA bool
}

// dra plans allocation: dra and nvidia.dra. It runs last, so it sees the rest of the plan and may change the offer.
func (p poolPlanner) dra(n *NVIDIA, s *spec.NVIDIA) {
	if n.DRA = s.Allocation == "dra"; n.DRA {
		p.checkDRA(n)
		n.Plugin, n.DeviceClass = model.NVIDIADRA, model.NVIDIA.DRADriver
		n.Resources, n.RuntimeClass, n.IgnoresPartitions = nil, "", false
	}
}

// DRAWorksOn reports whether the DRA driver can find NVIDIA's driver on a version of the pool's OS.
func (p *Pool) DRAWorksOn(osVersion string) bool {
	return p.Profile.NVIDIA.DRAOSVersions == "" || matches(p.Profile.NVIDIA.DRAOSVersions, osVersion)
}

func (p poolPlanner) checkDRA(n *NVIDIA) {
	if n.Sharing != nil {
		p.Errorf(p.at("nvidia.sharing"), "only the device plugin shares GPUs this way; with `allocation: dra`, "+
			"write `sharing: {}` and let pods share a ResourceClaim")
	}
	if n.MIG.Strategy != "none" || n.MIG.Layout != "" {
		p.Errorf(p.at("nvidia.mig"), "the DRA driver has no MIG strategies, and the MIG manager cannot pause it; with `allocation: dra`, "+
			"write `mig: {}` and partition the GPUs on the host")
	}
	if n.Driver != nil && matches(`([1-4][0-9]|5[0-7])[0-9](\..*)?`, n.Driver.Version) {
		p.Errorf(p.at("nvidia.driver.version"), "DRA needs driver 580 or later; remove the key, or write `allocation: devicePlugin`")
	}
	if p.Profile.NVIDIA.DRAOSVersions != "" && len(p.OSVersions) == 0 {
		p.Warnf(p.at("nvidia.allocation"), "DRA cannot find the driver on older versions of %s; list yours in osVersions to have them checked", p.Profile.Name)
	}
	for i, version := range p.OSVersions {
		if !p.DRAWorksOn(version) {
			p.Errorf(decode.Entry(p.at("osVersions"), i), "DRA cannot find the driver on %s %s; upgrade, or write `allocation: devicePlugin`", p.Profile.Name, version)
		}
	}
}
