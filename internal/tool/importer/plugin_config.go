package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	// configLabel is the node label that chooses the plugin's config. It becomes the spec's poolLabel, so each node keeps its settings.
	configLabel = "nvidia.com/device-plugin.config"
	mostConfigs = 16

	sharingLost   = "any sharing is lost"
	sharingUnread = "The ConfigMap with the device plugin's config is not among the files, so the spec shares no GPU. " +
		"If yours are shared, import again with that ConfigMap too."
)

// pluginConfigKeys are those of the device plugin's own file.
var pluginConfigKeys = sync.OnceValue(func() *keys {
	k := &keys{complete: true}
	k.carried("version=v1 flags.migStrategy sharing.timeSlicing|mps.renameByDefault|failRequestsGreaterThanOne|resources")
	k.patched(model.NVIDIAPlugin.Name, `flags.mpsRoot|nvidiaDevRoot|gdrcopyEnabled|gdsEnabled|mofedEnabled|deviceDiscoveryStrategy imex
		flags.nvidiaDriverRoot=/ flags.plugin.deviceIDStrategy=uuid
		flags.plugin.deviceListStrategy=envvar flags.plugin.cdiAnnotationPrefix|nvidiaCTKPath|containerDriverRoot|sharedDevicesAllocationPolicy`)
	k.patched(model.NVIDIAGFD.Name, "flags.useNodeFeatureAPI flags.gfd.oneshot|noTimestamp|sleepInterval|outputFile|machineTypeFile")
	k.add(Needless, ownPluginFlags, "flags.failOnInitError=true flags.plugin.passDeviceSpecs=true")
	k.add(NoEffect, "The device plugin accepts this key, but does not act on it.", "resources")
	return k
})

func (im *importer) carryMIGStrategy(from *node, strategy string) {
	im.carry(from, func(s *spec.Stack) { s.NVIDIA.MIG = migBlock(strategy) })
}

func migBlock(strategy string) *spec.MIG {
	if strategy == "none" {
		return nil
	}
	return &spec.MIG{Strategy: strategy}
}

// pluginConfigs carries the default config to the top level, and each other one to a pool.
// migSetBy names the key, if any, that overrides their MIG strategy.
func (im *importer) pluginConfigs(entries, chosen *node, fallback, migSetBy string) {
	name, found := im.text(chosen)
	if found && entries.fields[name] == nil {
		im.note(chosen, Lost, "No config has this name, so nodes without the label %s get no sharing. Correct it and import again.", configLabel)
	} else if !found {
		name = fallback
	}
	if entry := entries.fields[name]; entry != nil {
		im.defaultConfig(entry, migSetBy)
	}
	for i, entry := range entries.children() {
		switch {
		case entry.key == name:
		case i >= mostConfigs:
			im.note(entry, Lost, "Import makes pools of the first %d configs only; add this one by hand (`gpuloom explain docs/pools.md`).", mostConfigs)
		default:
			im.configPool(entry, migSetBy)
		}
	}
}

// defaultConfig carries a config to the spec's top level.
func (im *importer) defaultConfig(entry *node, migSetBy string) {
	if config, ok := im.pluginConfig(entry, migSetBy); ok {
		if config.MIG != nil {
			im.carryMIGStrategy(entry, config.MIG.Strategy)
		}
		if !im.shareOnPlatform(config.Sharing) && !im.carry(entry, func(s *spec.Stack) { s.NVIDIA.Sharing = config.Sharing }) {
			im.caution("The old stack shares GPUs and the spec does not, so the nodes will offer fewer. See %s under \"%s\" below.", entry.path(), Lost)
		}
	}
}

// shareOnPlatform is for Bottlerocket, whose own plugin takes the old one's place and can slice GPUs as well. It reports whether it gave the step for that.
func (im *importer) shareOnPlatform(sharing *spec.Sharing) bool {
	if sharing == nil || sharing.Strategy == "mps" || !im.plan.Pools[0].NVIDIA.ByPlatform() || !slices.Contains(im.Profile.OS.IDs, "bottlerocket") {
		return false
	}
	const settings = "settings.kubelet-device-plugins.nvidia"
	im.caution("Bottlerocket's own plugin takes the place of yours, and it shares GPUs only once you tell it to. The cut-over order has the step for that.")
	im.hostSteps = append(im.hostSteps, fmt.Sprintf("Have Bottlerocket's plugin share the GPUs as yours did. In the GPU nodes' user data, under %s, "+
		`leave the plugin on, and set device-sharing-strategy = "time-slicing". Under %[1]s.time-slicing, set replicas = %d, rename-by-default = %t and `+
		"fail-requests-greater-than-one = %t. Then replace those nodes.", settings, *sharing.Replicas, sharing.Rename, ptr.Deref(sharing.FailRequestsGreaterThanOne, false)))
	return true
}

func poolName(name string) string {
	return strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
}

func (im *importer) configPool(entry *node, migSetBy string) {
	if label := im.stack.PoolLabel; label != "" && label != configLabel {
		im.note(entry, Lost, "One label tells all pools apart, and the drivers have taken %s. Write this config in the pools whose nodes use it.", label)
		return
	}
	config, ok := im.pluginConfig(entry, migSetBy)
	if !ok {
		return
	}
	// A config inherits nothing, but a pool does. Empty blocks keep the pool from inheriting the top level's sharing and MIG.
	ensure(&config.Sharing)
	if migSetBy == "" && im.stack.NVIDIA.MIG != nil {
		ensure(&config.MIG)
	}
	pool := spec.Pool{NVIDIA: &config}
	pool.Name = poolName(entry.key)
	if pool.Name != entry.key {
		pool.Values = []string{entry.key}
	}
	im.carry(entry, func(s *spec.Stack) { s.PoolLabel, s.Pools = configLabel, append(s.Pools, pool) })
}

// pluginConfig reads one file of the plugin.
func (im *importer) pluginConfig(entry *node, migSetBy string) (config spec.NVIDIA, ok bool) {
	file := im.embedded(entry)
	if file == nil {
		return config, false
	}
	im.reportRepeats(file)
	if strategy := file.at("flags.migStrategy"); migSetBy != "" && !strategy.empty() {
		im.note(strategy, NoEffect, "The setting %s overrides it.", migSetBy)
	} else if text, found := im.text(strategy); found {
		config.MIG = migBlock(text)
	}
	if strategy := file.at("flags.plugin.deviceListStrategy"); im.setsListStrategy && !strategy.empty() {
		im.note(strategy, NoEffect, "With CDI on, the operator sets a variable that overrides it.")
	} else if usesMounts(strings.Join(append(strategy.itemValues(), strategy.value), ",")) {
		if strategy.settled = true; !im.stack.NVIDIA.Isolation && !usesMounts(im.Profile.NVIDIA.DeviceListStrategy) {
			im.note(strategy, Lost, "If these nodes' toolkit ignores NVIDIA_VISIBLE_DEVICES, write `nvidia.isolation: true` for them, or their pods get no GPU.")
		}
	} else if !im.hasToolkitContainer() {
		// An operator sets a variable that overrides the file.
		forAll := migSetBy != "mig.strategy" && len(entry.parent.keys) == 1
		im.listStrategy(strategy, forAll && isHostRoot(file.at("flags.nvidiaDriverRoot")) && file.at("flags.plugin.nvidiaCTKPath").empty())
	}
	// The plugin prefers MPS if a file has both.
	for _, strategy := range []string{"mps", "timeSlicing"} {
		if block := file.field("sharing").field(strategy); config.Sharing == nil {
			config.Sharing = im.sharing(block)
		} else {
			off(block, "The same config also sets up MPS, which the plugin uses in place of time slicing.")
		}
	}
	im.reportRest(file, pluginConfigKeys())
	return config, true
}

// sharing converts a sharing block. The spec has one number of replicas for all resources,
// so it takes the number for whole GPUs, or else the first resource's.
func (im *importer) sharing(block *node) *spec.Sharing {
	resources := block.field("resources")
	var replicas *int
	counts := map[*node]int{}
	for _, resource := range resources.items {
		count, found := im.integer(resource.field("replicas"))
		if !found {
			continue
		}
		counts[resource] = count
		if name := resource.field("name").value; replicas == nil || name == plan.GPUResource || name == "gpu" {
			replicas = &count
		}
	}
	if replicas == nil {
		block.verdict = &verdict{Lost, "No resource has a number of replicas, so the spec shares no GPU. To share them, write nvidia.sharing."}
		return nil
	}
	resourceKeys := &keys{}
	resourceKeys.add(NoEffect, "The device plugin does not act on this key. It always shares every device, and renames a resource only with renameByDefault.", "rename devices=all")
	resourceKeys.carried("replicas")
	for _, resource := range resources.items {
		resource.field("name").settled = true
		if count, found := counts[resource]; found && count != *replicas {
			im.note(resource, Lost, "The spec shares all of a node's GPUs and MIG devices alike, here %d ways. Use a pool for nodes that differ.", *replicas)
		}
		im.reportRest(resource, resourceKeys)
	}
	resources.settled = true
	sharing := &spec.Sharing{Strategy: block.key, Replicas: replicas, Rename: im.flag(block.field("renameByDefault"), false)}
	if fail, found := im.boolean(block.field("failRequestsGreaterThanOne")); found {
		sharing.FailRequestsGreaterThanOne = &fail
	}
	return sharing
}
