package importer

import (
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

// This file has AMD's GPU Operator: its DeviceConfig, and the chart that makes one by default.

const (
	deviceConfigName = "DeviceConfig"
	amdNamingFlag    = "resource_naming_strategy"
	ownDeviceConfig  = "deviceConfig.spec"
)

func deviceConfig() *chart {
	return &chart{
		name: deviceConfigName, vendor: model.AMD, role: pluginRole, handsOut: deviceConfigJob, installsNFD: noNFD,
		keys:    func() *keys { return deviceConfigKeys("") },
		places:  func(im *importer, in install) placed { return im.placedByDeviceConfig(in.values, false) },
		convert: func(im *importer, values *node) { im.deviceConfig(values, false) }, pods: (*importer).deviceConfigPods,
	}
}

func amdOperatorChart() *chart {
	return &chart{
		name: "gpu-operator-charts", alias: "amd-gpu-operator", vendor: model.AMD, role: operatorRole, keys: sync.OnceValue(amdOperatorKeys),
		handsOut: func(values *node) model.Job {
			if values.at("crds.defaultCR.install").isFalse() {
				return 0
			}
			return deviceConfigJob(values.at(ownDeviceConfig))
		},
		installsNFD: func(im *importer, values *node) bool {
			return im.flag(values.at("node-feature-discovery.enabled"), true)
		},
		places: func(im *importer, in install) placed {
			return im.placedByDeviceConfig(in.values.at(ownDeviceConfig), true)
		},
		convert: (*importer).amdOperator,
		pods: func(im *importer, values *node) {
			if !im.hasDeviceConfig() && !values.at("crds.defaultCR.install").isFalse() {
				im.deviceConfigPods(values.at(ownDeviceConfig))
			}
			im.nfdPods(values.field("node-feature-discovery"))
		},
	}
}

func deviceConfigJob(s *node) model.Job {
	if s.at("draDriver.enable").isTrue() {
		return model.OffersClaims
	}
	return model.OffersResources
}

// deviceConfigKeys are those of the operator's API v1alpha1, as of its release 1.5, below a prefix.
func deviceConfigKeys(prefix string) *keys {
	k := &keys{}
	below := func(paths string) string { return prefix + strings.Join(strings.Fields(paths), " "+prefix) }
	k.carried(below(`selector driver|draDriver|metricsExporter.enable devicePlugin.enableDevicePlugin=true
		devicePlugin.devicePluginImage|nodeLabellerImage draDriver|metricsExporter.image devicePlugin|draDriver|metricsExporter.imageRegistrySecret
		commonConfig.imageRegistrySecrets metricsExporter.resource|podAnnotations|podResourceAPISocketPath
		metricsExporter.prometheus.serviceMonitor.enable|interval|labels`))
	k.add(Lost, "gpuloom runs no driver container for AMD's GPUs, so set this on the hosts.", below("driver"))
	k.add(Needless, everyTaint, below("devicePlugin.devicePluginTolerations|nodeLabellerTolerations draDriver|metricsExporter.tolerations"))
	k.add(Needless, "gpuloom's pods have their own way of updating, and their own helper images.",
		below("devicePlugin|draDriver|metricsExporter.upgradePolicy commonConfig.initContainerImage|utilsContainer"))
	k.add(Needless, "gpuloom always runs AMD's node labeller, so it has no switch for it.", below("devicePlugin.enableNodeLabeller=true"))
	k.add(Lost, followsPlugin, below("draDriver|metricsExporter.selector"))
	k.patched(model.AMDPlugin.Name, below(`devicePlugin.devicePluginArguments devicePlugin.devicePluginImagePullPolicy=IfNotPresent
		devicePlugin.hostNetwork=false devicePlugin.kubeletSocketPath=/var/lib/kubelet/device-plugins`))
	k.patched(model.AMDLabeller.Name, below("devicePlugin.nodeLabellerArguments devicePlugin.nodeLabellerImagePullPolicy=IfNotPresent"))
	k.patched(model.AMDDRA.Name, below("draDriver.cmdLineArguments draDriver.imagePullPolicy=IfNotPresent"))
	k.patched(model.AMDExporter.Name, below(`metricsExporter.config|rbacConfig|serviceAnnotations|nodePort metricsExporter.port=5000
		metricsExporter.serviceType=ClusterIP metricsExporter.imagePullPolicy=IfNotPresent metricsExporter.hostNetwork=false`))
	monitor := prefix + "metricsExporter.prometheus.serviceMonitor"
	monitorKeys(k, monitor)
	k.patched("the ServiceMonitor", monitor+".attachMetadata|authorization|bearerTokenFile|tlsConfig "+monitor+".honorTimestamps=true")
	k.add(Lost, "gpuloom does not test, partition or repair AMD's GPUs. Do that on the hosts, or keep the operator for it with its plugin off, which needs its release 1.5.",
		below("testRunner configManager remediationWorkflow"))
	return k
}

func amdOperatorKeys() *keys {
	k := deviceConfigKeys(ownDeviceConfig + ".")
	k.add(Needless, noOperator, `kmm remediation controllerManager managerConfig metricsService kubernetesClusterDomain upgradeCRD crds
		kmmDevicePlugin kmmModuleLoader defaultDCMConfigMap nodeLabeller|metricsExporter|testRunner|configManager|utilsContainer|draDriver.serviceAccount
		draDriver.deviceClass global.proxy`)
	k.add(Needless, "It makes the rule that labels the nodes with AMD's GPUs. The spec finds those nodes as `nfd.mode` says.", "installdefaultNFDRule=true")
	k.carried("global.imagePullSecrets")
	nfdKeys(k, "node-feature-discovery")
	return k
}

func (im *importer) placedByDeviceConfig(s *node, helm bool) placed {
	selector := s.field("selector")
	p := im.placedBy(model.AMD, selector, &node{})
	// Helm adds the chart's own selector to the user's, and the operator falls back on the same one.
	if helm && !selector.field(model.AMD.Present).written() || len(p.labels) == 0 {
		put(&p.labels, model.AMD.Present, "true")
	}
	p.ruleGoes = p.labels[model.AMD.Present] != ""
	return p
}

func (im *importer) hasDeviceConfig() bool {
	return slices.ContainsFunc(im.old, func(in install) bool { return in.chart.name == deviceConfigName })
}

func (im *importer) amdOperator(values *node) {
	if values.at("node-feature-discovery.enabled").isFalse() {
		off(values.field("node-feature-discovery"), nfdOff)
	}
	im.carryPullSecrets(values.at("global.imagePullSecrets"))
	switch {
	case im.hasDeviceConfig():
		values.field("deviceConfig").verdict = &verdict{Lost, "The spec has the settings of the DeviceConfig among the files instead."}
	case !im.flag(values.at("crds.defaultCR.install"), true):
		off(values.field("deviceConfig"), "The chart makes no DeviceConfig.")
		im.caution("AMD's chart makes no DeviceConfig here, and none is among the files, so the spec has gpuloom's defaults. " +
			"Save yours with `kubectl get deviceconfigs -A -o yaml`, and import again with it too.")
	default:
		im.deviceConfig(values.at(ownDeviceConfig), true)
	}
}

// deviceConfig converts a DeviceConfig's spec. The chart's has the driver off and the exporter on by default, and the object's the reverse.
func (im *importer) deviceConfig(s *node, helm bool) {
	if driver := s.field("driver"); im.flag(driver.field("enable"), !helm && driver.shape == mapping) {
		im.note(driver, Lost, "gpuloom runs no driver container for AMD's GPUs.")
		im.caution("AMD's operator installs the amdgpu driver, and gpuloom does not, so you must install it on each host. `gpuloom host` lists what the nodes need.")
		im.hadContainer = true
		im.hostSteps = append(im.hostSteps, "Install the amdgpu driver on each host with AMD's GPUs, and undo any blacklist of that module, such as a MachineConfig.")
	} else {
		if blacklist := driver.field("blacklist"); im.flag(blacklist, false) {
			im.note(blacklist, Lost, "The operator's labeller blacklists the module amdgpu on each host, and gpuloom's does not. The hosts keep the file that it wrote.")
		}
		off(driver, "The old stack runs no driver container, so nothing read this key.")
	}
	image := func(block *node, key, image string) {
		im.carryWholeImage(block.field(key), block.field(key).value, image)
		im.carryPullSecrets(&node{items: []*node{block.field("imageRegistrySecret")}})
	}
	plugin, dra, exporter := s.field("devicePlugin"), s.field("draDriver"), s.field("metricsExporter")
	if im.flag(dra.field("enable"), false) {
		im.carry(dra.field("enable"), func(s *spec.Stack) { s.AMD.Allocation = byClaims })
		image(dra, "image", im.release.Images.AMDDRA)
		plugin.field("enableDevicePlugin").settled = true
	} else {
		off(dra, "The old stack has its DRA driver turned off, so nothing read this key.")
		if enabled := plugin.field("enableDevicePlugin"); enabled.isFalse() {
			im.note(enabled, Lost, "The files do not show what hands out AMD's GPUs instead, so the spec runs gpuloom's plugin. Remove any other.")
		}
		im.amdNaming(plugin.field("devicePluginArguments").field(amdNamingFlag))
	}
	image(plugin, "devicePluginImage", im.release.Images.AMDDevicePlugin)
	image(plugin, "nodeLabellerImage", im.release.Images.AMDLabeller)
	im.carryPullSecrets(s.at("commonConfig.imageRegistrySecrets"))
	for _, key := range []string{"testRunner", "configManager", "remediationWorkflow"} {
		if !s.field(key).field("enable").isTrue() {
			off(s.field(key), turnedOff)
		}
	}
	if !im.flag(exporter.field("enable"), helm) {
		off(exporter, "The old stack has its metrics exporter turned off, so nothing read this key.")
		return
	}
	if selector := exporter.field("selector"); sameValues(selector, s.field("selector")) {
		selector.settled = true
	}
	im.carry(exporter, func(s *spec.Stack) { metricsIn(s, model.AMD).Enabled = new(true) })
	image(exporter, "image", im.release.Images.AMDExporter)
	im.kubeletRoot(exporter.field("podResourceAPISocketPath"), "pod-resources")
	if monitor := exporter.at("prometheus.serviceMonitor"); im.flag(monitor.field("enable"), false) {
		im.serviceMonitor(model.AMD, monitor, monitor.field("labels"))
	} else {
		off(monitor, "The old stack has its ServiceMonitor turned off, so nothing read this key.")
	}
}

func (im *importer) amdNaming(key *node) {
	if strategy, found := im.text(key); found && strategy != "single" {
		im.carry(key, func(s *spec.Stack) { s.AMD.ResourceNaming = strategy })
	}
}

func (im *importer) deviceConfigPods(s *node) {
	e := im.entriesOf(model.AMDExporter)
	e.resources(s.at("metricsExporter.resource"))
	e.annotations(s.at("metricsExporter.podAnnotations"))

	// The operator always passes -pulse and -driver-version.
	plugin := s.field("devicePlugin")
	if im.carryFlags(model.AMDPlugin, flagAt(plugin, "pulse", "30")); len(e.names) > 0 {
		im.keepHealthChecks(s.field("metricsExporter"))
		im.keepTestRunner(s.field("testRunner"))
	}
	labels := []*node{flagAt(plugin, "driver-version", "true")}
	for _, argument := range plugin.field("nodeLabellerArguments").items {
		if argument.settled = slices.Contains(plainFlags[model.AMDLabeller], argument.value); argument.settled {
			labels = append(labels, flagAt(argument, argument.value, "true"))
		}
	}
	if !plugin.field("enableNodeLabeller").isFalse() {
		im.carryFlags(model.AMDLabeller, labels...)
	}
}
