package importer

import (
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// amdChart is the chart of AMD's device plugin, not of its operator.
func amdChart() *chart {
	return &chart{
		name: "amd-gpu", vendor: model.AMD, role: pluginRole, handsOut: always(model.OffersResources), keys: sync.OnceValue(amdKeys), convert: (*importer).amd,
		installsNFD: func(im *importer, values *node) bool { return im.flag(values.at("nfd.enabled"), false) },
	}
}

func amdKeys() *keys {
	k := &keys{}
	k.carried("nfd.enabled imagePullSecrets node_selector|node_selector_enabled dp|lbl.image.repository")
	k.patched(model.AMDPlugin.Name, "dp.resources|updateStrategy dp.image.tag=1.31.0.9 securityContext")
	k.patched(model.AMDLabeller.Name, "lbl.resources|updateStrategy|securityContext|serviceAccount lbl.image.tag=labeller-1.31.0.9")
	k.add(Lost, "gpuloom always runs the labeller.", "labeller.enabled=true")
	k.add(Lost, everyTaint, "tolerations")
	k.add(Lost, ownNames, "nameOverride|fullnameOverride|serviceAccount")
	nfdKeys(k, "node-feature-discovery")
	return k
}

func (im *importer) amd(values *node) {
	im.flag(values.at("nfd.enabled"), false) // This settles the key, which installsNFD may not have been asked to read.
	if selector := values.field("node_selector"); im.flag(values.field("node_selector_enabled"), false) {
		gpuLabel := model.AMD.Present
		if im.stack.NFD.Mode == spec.NFDExisting {
			gpuLabel = names.PCILabel("0300", model.AMD.PCIVendor)
		}
		im.carrySelector(selector, gpuLabel, func(s *spec.Stack) *spec.Vendor { return &s.AMD.Vendor })
	} else {
		off(selector, "node_selector_enabled is off.")
	}
	im.carryRepository(values.at("dp.image.repository"), im.release.Images.AMDDevicePlugin)
	im.carryRepository(values.at("lbl.image.repository"), im.release.Images.AMDDevicePlugin)
	im.carryPullSecrets(values.field("imagePullSecrets"))
}
