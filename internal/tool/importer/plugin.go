package importer

import (
	"slices"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

func pluginChart() *chart {
	return &chart{
		name: "nvidia-device-plugin", vendor: model.NVIDIA, keys: sync.OnceValue(pluginChartKeys),
		installsNFD: pluginInstallsNFD, convert: (*importer).plugin,
	}
}

func pluginInstallsNFD(im *importer, values *node) bool {
	return im.flag(values.at("nfd.enabled"), values.at("gfd.enabled").isTrue())
}

// pluginChartKeys are those of nvidia-device-plugin v0.20.0.
func pluginChartKeys() *keys {
	k := &keys{}
	k.carried("config.name|map|default|fallbackStrategies migStrategy nodeSelector imagePullSecrets image.repository|tag nfd.enabled")
	k.patched(model.NVIDIAPlugin.Name, `compatWithCPUManager|deviceListStrategy|deviceDiscoveryStrategy|gdrcopyEnabled|gdsEnabled|mofedEnabled
		failOnInitError=true deviceIDStrategy=uuid podAnnotations|podSecurityContext|securityContext|resources cdi.nvidiaHookPath|featureFlags
		image.pullPolicy=IfNotPresent updateStrategy.type=RollingUpdate updateStrategy.rollingUpdate
		priorityClassName=system-node-critical devicePlugin.enableHostNetwork=false`)
	k.patched(model.NVIDIAGFD.Name, "gfd.securityContext gfd.enableHostNetwork=false noTimestamp|sleepInterval")
	k.patched(model.NVIDIAMPS.Name, "mps.root=/run/nvidia/mps mps.enableHostPID=true mps.enableHostNetwork=false")
	k.add(NoEffect, "The chart reads this key at the top level.", "gfd.noTimestamp|sleepInterval")
	k.add(Lost, "gpuloom finds GPU nodes by NFD's labels. To narrow them, write nodeSelector; to use other labels, nvidia.detect.", "affinity")
	k.add(Lost, everyTaint, "tolerations")
	k.add(Lost, alwaysGFD, "gfd.enabled=true")
	k.add(Lost, alwaysPlugin, "devicePlugin.enabled=true")
	k.add(Lost, "gpuloom's pods use the runtime handler nvidia; register that on the host, or patch their runtimeClassName.", "runtimeClassName=nvidia")
	k.add(Lost, "gpuloom's pods find the driver when they start. If its nvidia-smi is in an unusual place, "+
		"write a profile with nvidia.smiPaths (docs/profiles/generic.md).", "nvidiaDriverRoot|nvidiaDevRoot=/")
	k.add(Lost, ownNames, `nameOverride|fullnameOverride|namespaceOverride|namespace|selectorLabelsOverride allowDefaultNamespace=false
		gfd.nameOverride=gpu-feature-discovery gfd.namespaceOverride`)
	nfdKeys(k, "nfd")
	return k
}

func (im *importer) plugin(values *node) {
	if !pluginInstallsNFD(im, values) {
		off(values.field("nfd"), "The chart's NFD is off.")
	}
	gpuLabel := model.NVIDIA.Present
	if im.stack.NFD.Mode == spec.NFDExisting {
		gpuLabel = names.PCILabel(model.NVIDIA.PCIVendor)
	}
	im.carrySelector(values.field("nodeSelector"), gpuLabel, func(s *spec.Stack) *spec.Vendor { return &s.NVIDIA.Vendor })
	im.carryRepository(values.at("image.repository"), im.release.Images.NVIDIADevicePlugin)
	im.carryTag(values.at("image.tag"), im.release.Images.NVIDIADevicePlugin)
	im.carryPullSecrets(values.field("imagePullSecrets"))

	overriddenBy := ""
	if strategy, found := im.text(values.field("migStrategy")); found {
		im.carryMIGStrategy(values.field("migStrategy"), strategy)
		overriddenBy = "migStrategy"
	}
	config := values.field("config")
	entries := config.field("map")
	if !config.field("name").empty() {
		if !entries.empty() {
			im.note(entries, Lost, "The chart refuses it beside config.name; remove one of them and import again.")
		}
		entries = im.configMap(config, "any sharing is lost")
	}
	if entries != nil && (entries.shape == mapping || entries.shape == absent) {
		im.pluginConfigs(entries, config.field("default"), fallbackConfig(config.field("fallbackStrategies"), entries), overriddenBy)
	}
	im.paceMPS(values, values.at("updateStrategy.type"))
}

// fallbackConfig names the config of an unlabelled node when config.default does not.
func fallbackConfig(written, entries *node) string {
	strategies := []string{"named", "single"}
	if written.shape == list {
		written.settled, strategies = true, written.itemValues()
	}
	if i := slices.Index(strategies, "empty"); i >= 0 {
		strategies = strategies[:i]
	}
	switch {
	case slices.Contains(strategies, "named") && entries.fields["default"] != nil:
		return "default"
	case slices.Contains(strategies, "single") && len(entries.keys) == 1:
		return entries.keys[0]
	}
	return ""
}
