package importer

import (
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

const intelRule = "The rule goes with the chart. gpuloom also accepts NFD's PCI labels; `gpuloom check` shows whether the nodes have them. " +
	"Keep the rule if workloads select on its labels."

func intelChart() *chart {
	return &chart{
		name: "intel-device-plugins-gpu", vendor: model.Intel, role: pluginRole, handsOut: always(model.OffersResources), installsNFD: noNFD,
		keys: sync.OnceValue(func() *keys {
			k := intelKeys()
			k.carried("allocationPolicy image.hub|tag")
			k.add(Lost, ownNames, "name|annotations")
			k.patched(model.IntelPlugin.Name, "initImage.enable=false initImage.hub=intel initImage.tag")
			k.add(Lost, intelRule, "nodeFeatureRule=false")
			return k
		}),
		convert: func(im *importer, values *node) {
			im.intel(values, values.field("allocationPolicy"))
			im.carryRepository(values.at("image.hub"), im.release.Images.IntelDevicePlugin, "intel-gpu-plugin")
			im.carryTag(values.at("image.tag"), im.release.Images.IntelDevicePlugin)
		},
	}
}

// intelResource is the GpuDevicePlugin that the chart makes, which people also write by hand.
func intelResource() *chart {
	return &chart{
		name: "GpuDevicePlugin", vendor: model.Intel, role: pluginRole, handsOut: always(model.OffersResources), installsNFD: noNFD,
		keys: func() *keys {
			k := intelKeys()
			k.carried("preferredAllocationPolicy")
			k.add(Lost, "The release chooses the image. For another, write images.overrides.", "image|initImage")
			return k
		},
		convert: func(im *importer, values *node) { im.intel(values, values.field("preferredAllocationPolicy")) },
	}
}

func intelKeys() *keys {
	k := &keys{}
	k.carried("sharedDevNum|allowIDs|denyIDs|nodeSelector")
	k.patched(model.IntelPlugin.Name, "logLevel=2 bypathMode|monitoringMode=single")
	k.add(Lost, "It adds a resource for monitoring pods, not an exporter. `intel.metrics.enabled` adds both.", "enableMonitoring=false")
	k.add(Lost, "Intel has dropped GPU Aware Scheduling, and gpuloom does not set it up.", "resourceManager=false")
	k.add(Lost, everyTaint, "tolerations")
	return k
}

func (im *importer) intel(values, policy *node) {
	im.carrySelector(values.field("nodeSelector"), model.Intel.Present, func(s *spec.Stack) *spec.Vendor { return &s.Intel.Vendor })
	if replicas, found := im.integer(values.field("sharedDevNum")); found && replicas != 1 {
		im.carry(values.field("sharedDevNum"), func(s *spec.Stack) { s.Intel.Sharing = &spec.IntelSharing{Replicas: &replicas} })
	}
	if text, found := im.text(policy); found && text != "none" {
		im.carry(policy, func(s *spec.Stack) { ensure(&s.Intel.Sharing).Policy = text })
	}
	split := func(ids string) []string { return strings.Fields(strings.ReplaceAll(ids, ",", " ")) }
	im.carryText(values.field("allowIDs"), func(s *spec.Stack, ids string) { ensure(&s.Intel.Devices).Allow = split(ids) })
	im.carryText(values.field("denyIDs"), func(s *spec.Stack, ids string) { ensure(&s.Intel.Devices).Deny = split(ids) })
}
