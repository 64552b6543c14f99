package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/model"
)

const intelRule = "The chart's NodeFeatureRule is deleted with the chart. Keep a copy if your workloads select on its labels."

func intelChart() *chart {
	return &chart{
		name: "intel-device-plugins-gpu", vendor: model.Intel, role: pluginRole, handsOut: always(model.OffersResources), installsNFD: noNFD,
		keys: sync.OnceValue(func() *keys {
			k := intelKeys()
			k.carried("allocationPolicy image.hub|tag")
			k.add(Needless, ownNames, "name|annotations")
			k.patched(model.IntelPlugin.Name, "initImage.enable=false initImage.hub=intel initImage.tag")
			k.carried("nodeFeatureRule")
			return k
		}),
		places: func(im *importer, in install) placed {
			selector := in.values.field("nodeSelector")
			p := im.placedBy(model.Intel, selector, &node{})
			// Helm adds the chart's own selector to the user's.
			if !selector.field(model.Intel.Present).written() {
				put(&p.labels, model.Intel.Present, "true")
			}
			p.ruleGoes = im.flag(in.values.field("nodeFeatureRule"), true) && p.labels[model.Intel.Present] != ""
			return p
		},
		convert: func(im *importer, values *node) {
			im.intelValues(values, values.field("allocationPolicy"))
			im.carryRepository(values.at("image.hub"), im.release.Images.IntelDevicePlugin, "intel-gpu-plugin")
			im.carryTag(values.at("image.tag"), im.release.Images.IntelDevicePlugin)
		},
		pods: func(im *importer, values *node) { im.intelFlags(values, true) },
	}
}

// intelResource is the GpuDevicePlugin that the chart makes, which people also write by hand.
func intelResource() *chart {
	return &chart{
		name: "GpuDevicePlugin", vendor: model.Intel, role: pluginRole, handsOut: always(model.OffersResources), installsNFD: noNFD,
		keys: func() *keys {
			k := intelKeys()
			k.carried("preferredAllocationPolicy")
			k.carried("image")
			k.patched(model.IntelPlugin.Name, "initImage")
			return k
		},
		places: func(im *importer, in install) placed {
			return im.placedBy(model.Intel, in.values.field("nodeSelector"), &node{})
		},
		convert: func(im *importer, values *node) {
			im.intelValues(values, values.field("preferredAllocationPolicy"))
			im.carryWholeImage(values.field("image"), values.field("image").value, im.release.Images.IntelDevicePlugin)
		},
		pods: func(im *importer, values *node) { im.intelFlags(values, false) },
	}
}

func intelKeys() *keys {
	k := &keys{}
	k.carried("sharedDevNum|allowIDs|denyIDs|nodeSelector")
	k.add(Needless, "It only says how much the plugin logs.", "logLevel=2")
	k.carried("bypathMode=single enableMonitoring=false")
	k.patched(model.IntelPlugin.Name, "monitoringMode=single")
	k.add(Lost, "Intel has dropped GPU Aware Scheduling, and gpuloom does not set it up.", "resourceManager=false")
	k.add(Needless, everyTaint, "tolerations")
	return k
}

func (im *importer) intelValues(values, policy *node) {
	im.intel(values.field("sharedDevNum"), policy, values.field("allowIDs"), values.field("denyIDs"))
}

func (im *importer) intel(shares, policy, allow, deny *node) {
	if replicas, found := im.integer(shares); found && replicas != 1 {
		im.carry(shares, func(s *spec.Stack) { s.Intel.Sharing = &spec.IntelSharing{Replicas: &replicas} })
	}
	if text, found := im.text(policy); found && text != "none" {
		im.carry(policy, func(s *spec.Stack) { ensure(&s.Intel.Sharing).Policy = text })
	}
	split := func(ids string) []string { return strings.Fields(strings.ReplaceAll(ids, ",", " ")) }
	im.carryText(allow, func(s *spec.Stack, ids string) { ensure(&s.Intel.Devices).Allow = split(ids) })
	im.carryText(deny, func(s *spec.Stack, ids string) { ensure(&s.Intel.Devices).Deny = split(ids) })
}

// intelWithOneMonitor is the first version whose plugin offers one resource for monitoring pods, and not one for each kernel driver.
const intelWithOneMonitor = "0.36.0"

// intelFlags carries the keys that only become flags of the plugin. The chart has monitoring on by default, and the object has it off.
func (im *importer) intelFlags(values *node, helm bool) {
	var flags []*node
	monitoring, mode := values.field("enableMonitoring"), values.field("monitoringMode")
	on, written := im.boolean(monitoring)
	// The chart's default earns a patch only if some pod asks for the resource.
	switch {
	case im.plan.Pools[0].Intel.Metrics != nil:
	case on || helm && !written && im.mentions(`gpu\.intel\.com/\w*monitoring`):
		flags = append(flags, flagAt(monitoring, "enable-monitoring", "true"))
		im.assume("Intel's enableMonitoring adds a resource for monitoring pods, and a patch keeps it. For an exporter too, write `intel.metrics.enabled: true` in its place.")
		tag := cmp.Or(values.at("image.tag").value, im.installOf(values).pinned(), imageref.Parse(values.field("image").value).Tag)
		if mode.settled = mode.value == "split"; mode.settled || mode.empty() && im.splitsMonitoring(tag) {
			flags = append(flags, flagAt(mode, "monitoring-mode", "split"))
		}
	case helm && !written:
		im.assume("Intel's chart also offers a resource for monitoring pods by default, and the spec does not. " +
			"If a pod of yours asks for it, add `enableMonitoring: true` to the values, and import again.")
	}
	if text, found := im.text(values.field("bypathMode")); found && text != "single" {
		flags = append(flags, flagAt(values.field("bypathMode"), "bypath", text))
	}
	im.carryFlags(model.IntelPlugin, flags...)
}

// splitsMonitoring reports whether monitoring pods ask for the old resources, since a file shows one or the plugin's version has no other.
func (im *importer) splitsMonitoring(tag string) bool {
	return isEarlier(tag, intelWithOneMonitor) || im.mentions(`gpu\.intel\.com/\w+_monitoring`)
}

func (im *importer) mentions(pattern string) bool {
	wanted := regexp.MustCompile(pattern)
	return slices.ContainsFunc(im.sources, func(s *source) bool { return wanted.MatchString(s.text) })
}
