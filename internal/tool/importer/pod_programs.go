package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file turns the flags and variables of a hand-written pod into settings.

// isSidecar reports whether the container only chooses the config for NVIDIA's programs, which the spec does with pools.
func (c *container) isSidecar() bool {
	return c.program != nil && slices.Contains(c.field("command").itemValues(), "config-manager")
}

func (im *importer) convertPod(p *pod) {
	for _, c := range lists.Where(p.containers, func(c *container) bool { return c.program != nil && !c.isSidecar() }) {
		vendor := c.program.Vendor
		if vendor == nil || im.plan.Pools[0].Offer(vendor) == nil {
			c.program = nil
			continue
		}
		switch c.program.Job {
		case model.OffersClaims:
			im.useClaims(&node{origin: c.origin, key: c.path()}, vendor, func(s *spec.Stack) { *allocationIn(s, vendor) = byClaims })
		case model.ExportsMetrics:
			im.carry(c.node, func(s *spec.Stack) { metricsIn(s, vendor).Enabled = new(true) })
		}
		switch c.program {
		case model.NVIDIAPlugin:
			im.nvidiaProgram(p, c)
		case model.IntelPlugin:
			im.intel(c.flags.field("shared-dev-num"), c.flags.field("allocation-policy"), c.flags.field("allow-ids"), c.flags.field("deny-ids"))
		case model.AMDPlugin:
			im.amdNaming(c.flags.field(amdNamingFlag))
		}
		im.carryWholeImage(c.field("image"), c.image, im.imageOf(c.program))
	}
	im.carryPullSecrets(p.option("imagePullSecrets"))
	if im.stack.NVIDIA != nil {
		im.runtimeClass(p.option("runtimeClassName"))
	}
}

func (im *importer) imageOf(program *model.Component) string {
	images := im.release.Images
	return cmp.Or(map[*model.Component]string{
		model.NVIDIAExporter: images.NVIDIADCGMExporter, model.NVIDIADRA: images.NVIDIADRA,
		model.IntelPlugin: images.IntelDevicePlugin, model.IntelDRA: images.IntelDRA, model.IntelExporter: images.IntelExporter,
		model.AMDPlugin: images.AMDDevicePlugin, model.AMDLabeller: images.AMDLabeller, model.AMDDRA: images.AMDDRA, model.AMDExporter: images.AMDExporter,
	}[program], images.NVIDIADevicePlugin)
}

// carryWholeImage is for a key that stands for a repository with its tag.
func (im *importer) carryWholeImage(from *node, written, image string) {
	from.settled = true
	ref := imageref.Parse(written)
	part := func(value string) *node {
		return &node{shape: scalar, value: value, origin: from.origin, parent: from.parent, key: from.key}
	}
	if written == "" || strings.Contains(ref.Digest, "/") || placeholder().MatchString(written) {
		im.text(part(written))
		return
	}
	if path.Base(ref.Path) != "gpu-feature-discovery" {
		im.carryRepository(part(ref.Repository()), image)
	}
	if ref.Tag != "latest" {
		im.carryTag(part(ref.Tag), image)
	}
}

// nvidiaFlags are the plugin's flags whose variables have the same names, in capitals.
var nvidiaFlags = strings.Fields(`mig-strategy fail-on-init-error pass-device-specs device-list-strategy device-id-strategy device-discovery-strategy
	gdrcopy-enabled gds-enabled mofed-enabled mps-root config-file nvidia-driver-root`)

func (im *importer) nvidiaProgram(p *pod, c *container) {
	for _, name := range nvidiaFlags {
		if flag := c.flags.field(name); !flag.empty() {
			c.addVariable(strings.ToUpper(strings.ReplaceAll(name, "-", "_")), &node{shape: scalar, value: flag.value, origin: flag.origin})
			flag.settled = true
		}
	}
	im.keepPlugin(c.node)
	// What is left unsettled of a variable is later carried under components, or reported.
	take := func(from *container, name string) *node {
		v := variableOf(from.env, name)
		if v.value() == "" {
			return &node{origin: c.origin, parent: c.env, key: name}
		}
		v[:len(v)-1].settle()
		v.last().field("name").settled = true
		return v.last().field("value")
	}
	root := take(c, "NVIDIA_DRIVER_ROOT")
	im.driverRoot(root)
	im.listStrategy(take(c, listStrategy), isHostRoot(root))
	migSetBy, strategy := "", take(c, "MIG_STRATEGY")
	if text, found := im.text(strategy); found {
		im.carryMIGStrategy(strategy, text)
		migSetBy = "MIG_STRATEGY"
	}
	file := take(c, "CONFIG_FILE")
	name, found := im.text(file)
	if !found {
		return
	}
	entries := im.mountedEntries(p)
	if sidecar := lists.First(p.containers, (*container).isSidecar); sidecar != nil && !entries.empty() {
		im.pluginConfigs(entries, take(sidecar, "DEFAULT_CONFIG"), fallbackConfig(&node{}, entries), migSetBy)
		return
	}
	entry := entries.fields[path.Base(name)]
	if len(entries.keys) == 1 {
		entry = entries.field(entries.keys[0])
	}
	if entry == nil {
		im.note(file, Lost, "The ConfigMap with this file is not among the files, so any sharing is lost. Import again with it as one more file.")
		im.caution(sharingUnread)
		return
	}
	im.defaultConfig(entry, migSetBy)
}

// mountedEntries gathers the entries of the pod's ConfigMaps.
func (im *importer) mountedEntries(p *pod) *node {
	all := newMapping(origin{})
	for _, entries := range append(lists.Map(p.configMaps, func(name *node) *node { return im.store("ConfigMap", name.value) }), p.inline...) {
		if entries == nil {
			continue
		}
		for _, entry := range entries.children() {
			// The entry keeps its parent, by which notes name it.
			all.keys, all.fields[entry.key] = append(all.keys, entry.key), entry
		}
	}
	return all
}

// ownFlags are those that gpuloom passes itself, or that only say how much to log.
var ownFlags = strings.Fields("v logtostderr stderrthreshold vram cu-count simd-count device-id family product-name")

// finishPod fills the spec's components, and reports all that is left of the pod.
func (im *importer) finishPod(p *pod) {
	var programs []*model.Component
	healthFlags := slices.Concat(lists.Map(p.containers, func(c *container) []string { return im.keepLevelZero(p, c) })...)
	for _, c := range p.containers {
		switch {
		case c.carried:
			continue
		case c.isSidecar():
			im.note(c.node, Needless, "It chooses the plugin's config by a node label. The spec does that with pools.")
			continue
		case c.program == nil:
			im.note(c.node, Lost, "gpuloom does not run this container. If you still need it, run it in a DaemonSet of your own.")
			continue
		}
		programs = append(programs, c.program)
		e := im.entriesOf(c.program)
		if c.program == model.IntelExporter { // gpuloom's exporter asks for that resource itself.
			for _, amount := range slices.Concat(c.at("resources.limits").children(), c.at("resources.requests").children()) {
				amount.settled = amount.settled || strings.HasSuffix(amount.key, "monitoring")
			}
		}
		e.resources(c.field("resources"))
		e.env(c.env)
		for _, name := range ownFlags {
			c.flags.field(name).settled = true
		}
		if c.program == model.AMDPlugin && p.asksHealth {
			im.keepHealthChecks(c.node)
		}
		if monitoring := c.flags.field("enable-monitoring"); monitoring.isTrue() && c.flags.field("monitoring-mode").empty() && im.splitsMonitoring(imageref.Parse(c.image).Tag) {
			c.flags.put("monitoring-mode", flagAt(monitoring, "monitoring-mode", "split"))
		}
		im.carryKnownFlags(c.program, slices.Concat(plainFlags[c.program], healthFlags), c.flags.children())
		im.noteRest(c.flags, "The spec has no setting for this flag. If you still need it, add a patch for "+c.program.Name+" (`gpuloom explain docs/patches.md`).")
		p.blocks = append(p.blocks, c.node)
	}
	if !slices.ContainsFunc(programs, func(program *model.Component) bool { return slices.Contains(model.PluginJobs, program.Job) }) {
		p.option("affinity").verdict = &verdict{Needless, followsPlugin}
	}
	e := im.entriesOf(programs...)
	e.annotations(p.annotations)
	e.priorityClass(p.option("priorityClassName"))
	for _, name := range p.configMaps {
		if store := im.byName["ConfigMap/"+name.value]; store == nil || !store.settled {
			im.note(name, Lost, "gpuloom's pods do not mount this ConfigMap, and import did not read it.")
		}
	}
	for _, block := range p.blocks {
		im.reportRest(block, podKeys())
	}
}
