package importer

import (
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

const (
	operatorChartName = "gpu-operator"
	// operatorCheckedFrom is the first version whose chart has no pod security policies. Its variables already take no valueFrom.
	operatorCheckedFrom = "24.3.0"
)

func operatorChart() *chart {
	return &chart{
		name: operatorChartName, vendor: model.NVIDIA, role: operatorRole, keys: sync.OnceValue(operatorChartKeys), checkedFrom: operatorCheckedFrom,
		handsOut: func(values *node) model.Job {
			if values.at("gpuCluster.deployCR").isTrue() {
				return model.OffersClaims
			}
			return pluginUnlessOff(values)
		},
		installsNFD: func(im *importer, values *node) bool { return im.flag(values.at("nfd.enabled"), true) },
		needsNFD:    func(*node) bool { return true },
		// The operator takes a node only once the chart's NFD has labelled it.
		places: func(im *importer, in install) placed {
			if in.values.at("nfd.enabled").isFalse() {
				return placed{vendor: model.NVIDIA, from: in.from}
			}
			return im.placedBy(model.NVIDIA, in.values.at("node-feature-discovery.worker.nodeSelector"), &node{})
		},
		convert: func(im *importer, values *node) { operator{im, values, true}.convert() },
		pods:    (*importer).operatorChartPods,
	}
}

const clusterPolicyName = "ClusterPolicy"

func clusterPolicy() *chart {
	return &chart{
		needsNFD: func(*node) bool { return true }, checkedFrom: operatorCheckedFrom,
		name: clusterPolicyName, vendor: model.NVIDIA, role: operatorRole, handsOut: pluginUnlessOff, keys: clusterPolicyKeys, installsNFD: noNFD,
		convert: func(im *importer, values *node) { operator{im, values, false}.convert() }, pods: (*importer).operatorPods,
	}
}

// operator converts the GPU Operator's values, or a ClusterPolicy's spec, which has much the same keys.
type operator struct {
	*importer
	values *node
	// helm is true for the chart, which has defaults of its own and can make ConfigMaps.
	helm bool
}

func (o operator) convert() {
	if o.helm && !o.flag(o.values.at("nfd.enabled"), true) {
		off(o.values.field("node-feature-discovery"), nfdOff)
	}
	if toolkit := o.values.at("operator.use_ocp_driver_toolkit"); toolkit.value == "true" && o.Profile.NVIDIA.DriverToolkit != "" {
		toolkit.settled = true
	}
	if openShift := o.values.at("platform.openshift"); o.helm && openShift.isTrue() && o.Profile.SecurityContextConstraints {
		openShift.settled = true
	}
	if o.installOf(o.values).makesNoPolicy() && !o.values.at("gpuCluster.deployCR").isTrue() {
		o.values.incomplete, o.values.at("clusterPolicy.deployCR").settled = true, true
		o.caution("The operator's release makes no ClusterPolicy, and none is among the files, so the spec has the chart's values in its place. " +
			"Save yours with `kubectl get clusterpolicy -o yaml`, and import again with that file too.")
	}
	o.noticeMirror(o.values.at("operator.repository"))
	o.noticeMirror(o.values.at("validator.repository"))
	o.defaultRuntime()
	o.driver()
	o.toolkit()
	o.driverRoot(o.values.at("hostPaths.driverInstallDir"))
	o.kubeletRoot(o.values.at("hostPaths.kubeletRootDir"), "")
	o.runtimeClass(o.values.at("operator.runtimeClass"))
	if o.helm && o.flag(o.values.at("gpuCluster.deployCR"), false) {
		o.dra()
	} else {
		off(o.values.field("draDriver"), "The operator runs its DRA driver only with `gpuCluster.deployCR: true`.")
		o.plugin()
		o.paceMPS(o.values, o.values.at("daemonsets.updateStrategy"))
		o.migLayouts()
	}
	o.isolation()
	o.metrics()
	o.carryPullSecrets(o.values.at("validator.imagePullSecrets"))
	o.optionalParts()
}

// optionalParts marks the blocks of the parts that gpuloom lacks, where the old stack did not run them either.
func (o operator) optionalParts() {
	for _, key := range []string{"dcgm", "nodeStatusExporter", "kataManager"} {
		if !o.values.field(key).field("enabled").isTrue() {
			off(o.values.field(key), turnedOff)
		}
	}
	for key := range strings.SplitSeq(sandboxComponents, "|") {
		if block := o.values.field(key); !o.values.at("sandboxWorkloads.enabled").isTrue() {
			off(block, "This component is for virtual machines, and runs only with `sandboxWorkloads.enabled: true`.")
		} else if block.field("enabled").isFalse() {
			off(block, turnedOff)
		}
	}
}

const turnedOff = "The old stack has this component turned off, so nothing read this key."

// off says why the known keys in a block had no effect.
func off(block *node, why string) { block.verdict = &verdict{NoEffect, why} }

// container turns on a driver or toolkit container, if the block asks for one and the profile permits it.
func (o operator) container(block *node, name string, permitted []spec.Mode, change func(*spec.Stack)) bool {
	enabled := block.field("enabled")
	if !o.flag(enabled, true) {
		off(block, "The old stack's "+name+" container is off, so nothing read this key.")
		return false
	}
	o.hadContainer = true
	if !slices.Contains(permitted, spec.Container) {
		o.note(enabled, Lost, "The operator runs a %s container unless this is false, but profile %s cannot run one: %s. "+
			"So the spec expects it to be installed on the hosts, and `gpuloom host` lists what the nodes need.", name, o.Profile.Name, o.Profile.NVIDIA.ModesReason)
		if name == "driver" && len(o.Profile.OS.IDs) == 0 {
			o.caution("The operator runs a driver container, and the spec does not, so a node with no driver of its own will offer no GPU. Import again with " +
				"the profile of the nodes' OS. If there is none, write a profile with nvidia.driverImages (`gpuloom explain docs/profiles/generic.md`).")
		} else {
			o.caution("The operator runs a %s container, and under profile %s the spec does not: %s. A node that lacks its own %[1]s will offer no GPU. "+
				"If you have such nodes, import again with the profile of their OS.", name, o.Profile.Name, o.Profile.NVIDIA.ModesReason)
		}
	} else if o.carry(enabled, change) {
		return true
	}
	block.verdict = &verdict{Lost, "The spec has no " + name + " container, so this setting is lost. If you still need it, apply it to the hosts' own installation."}
	return false
}

// image carries a component's repository and pull secrets.
func (o operator) image(block *node, image string) {
	o.carryNamedImage(block.field("repository"), block.field("image"), image)
	o.carryPullSecrets(block.field("imagePullSecrets"))
}

func (o operator) operand(block *node, image string) {
	o.image(block, image)
	o.carryTag(block.field("version"), image)
}

func (o operator) defaultRuntime() {
	if runtime := o.values.at("operator.defaultRuntime"); runtime.value == "crio" || runtime.value == "containerd" {
		runtime.settled = true
		if runtime.value != o.Profile.Runtimes[0] {
			o.carry(runtime, func(s *spec.Stack) { s.Runtime = runtime.value })
		}
	}
}

// runsToolkit reports whether the old stack has a toolkit container.
func (o operator) runsToolkit() bool { return !o.values.at("toolkit.enabled").isFalse() }

// handsOutResources reports whether the old stack has the operator's own device plugin.
func (o operator) handsOutResources() bool {
	return o.installOf(o.values).chart.handsOut(o.values) == model.OffersResources
}

// besidePlatform reports whether nothing in the files hands out the GPUs, on a platform that has a plugin for them.
func (o operator) besidePlatform() bool {
	return o.Profile.NVIDIA.PlatformPlugin != nil && o.stack.NVIDIA.Driver.Mode != spec.Container && o.evictionLabel() == nil &&
		!o.hasJob(model.NVIDIA, model.OffersResources) && !o.hasJob(model.NVIDIA, model.OffersClaims)
}

// evictionLabel is the driver manager's variable by which NVIDIA's guide sets the operator up for its separate DRA driver, or nil.
func (o operator) evictionLabel() variable {
	if v := variableOf(o.values.at("driver.manager.env"), "NODE_LABEL_FOR_GPU_POD_EVICTION"); v.value() == draEvictionLabel {
		return v
	}
	return nil
}

func (o operator) toolkit() {
	block := o.values.field("toolkit")
	if o.runsToolkit() {
		o.profileSays(block.field("installDir"), func(facts spec.ProfileNVIDIA) []string { return []string{facts.ToolkitDir} })
	}
	if o.runsToolkit() && o.besidePlatform() {
		const why = "Beside the platform's plugin, gpuloom runs no toolkit container. Workloads must not name the operator's RuntimeClass."
		o.note(block.field("enabled"), Lost, why)
		block.verdict = &verdict{Lost, why}
		return
	}
	if !o.container(block, "toolkit", o.Profile.NVIDIA.ToolkitModes, func(s *spec.Stack) { s.NVIDIA.Toolkit = &spec.Toolkit{Mode: spec.Container} }) {
		if o.runsToolkit() {
			o.warnOfLostRuntime(distributionIn(block.field("env")))
		} else {
			o.warnOfAssumedDefaultRuntime()
		}
		return
	}
	o.operand(block, o.release.Images.NVIDIAToolkit)
	o.runtime(block.field("env"))
	o.warnOfDefaultRuntime(block.field("env"))
	if directory := block.field("installDir"); directory.unsettled() && cleanPath(directory.value) != o.plan.Pools[0].ToolkitDir() {
		o.carryText(directory, func(s *spec.Stack, text string) { o.ownProfile(s).NVIDIA.ToolkitDir = cleanPath(text) })
	}
	// gpuloom's toolkit container always sets up CDI, and leaves the other way open too.
	for _, key := range []*node{o.values.at("cdi.default"), o.values.at("cdi.enabled")} {
		key.settled = key.settled || key.isTrue() || key.isFalse()
	}
}

func (o operator) dra() {
	deploy, block := o.values.at("gpuCluster.deployCR"), o.values.field("draDriver")
	o.useClaims(deploy, model.NVIDIA, func(s *spec.Stack) { s.NVIDIA.Allocation = byClaims })
	// The chart refuses to make both of its custom resources.
	o.values.at("clusterPolicy.deployCR").settled = true
	if domains := block.field("computeDomains"); !o.helm && domains.field("enabled").empty() {
		off(domains, "The old stack has ComputeDomains turned off, so nothing read this key.") // Only the chart has them on by default.
	} else if !o.computeDomains(domains.field("enabled")) && domains.field("enabled").isFalse() {
		off(domains, "The old stack has ComputeDomains turned off, so nothing read this key.")
	}
	o.operand(block, o.release.Images.NVIDIADRA)
	o.noPluginOrMIG()
}

func (o operator) noPluginOrMIG() {
	for _, key := range []string{"devicePlugin", "mig", "migManager"} {
		o.values.field(key).verdict = &verdict{Lost, "The spec uses DRA, which has no device plugin and no MIG manager."}
	}
}

// leavesToDRA is for an operator whose plugin is off. It reports whether a DRA driver from another chart takes its place.
func (o operator) leavesToDRA() bool {
	label := o.evictionLabel()
	if o.hasJob(model.NVIDIA, model.OffersResources) || label == nil && !o.hasJob(model.NVIDIA, model.OffersClaims) {
		return false
	}
	label.settle()
	if !o.hasJob(model.NVIDIA, model.OffersClaims) && o.carry(label.last(), func(s *spec.Stack) { s.NVIDIA.Allocation = byClaims }) {
		o.assume("The operator is set up for NVIDIA's DRA driver, so the spec says `allocation: dra`. " +
			"For ComputeDomains and that chart's other settings, import again with its values too.")
	}
	return true
}

func (o operator) plugin() {
	block, strategy := o.values.field("devicePlugin"), o.values.at("mig.strategy")
	enabled := block.field("enabled")
	on := o.flag(enabled, true)
	if on {
		o.keepPlugin(enabled)
	} else if o.leavesToDRA() {
		o.noPluginOrMIG()
		off(block, "The old stack has this device plugin turned off, so nothing read this key.")
		return
	}
	mig, found := o.text(strategy)
	if !found {
		mig = "single"
	}
	o.carryMIGStrategy(strategy, mig)
	if !on {
		o.withoutPlugin(enabled)
		off(block, "The old stack has this device plugin turned off, so nothing read this key.")
		return
	}
	o.operand(block, o.release.Images.NVIDIADevicePlugin)
	if gfd := o.values.field("gfd"); gfd.field("image").value == "gpu-feature-discovery" {
		for _, key := range []string{"repository", "image", "version"} {
			gfd.field(key).settled = true
		}
		o.note(gfd.field("image"), Needless, "GFD now comes in the device plugin's image, and follows that image's repository and version.")
		o.carryPullSecrets(gfd.field("imagePullSecrets"))
	} else {
		o.operand(gfd, o.release.Images.NVIDIADevicePlugin)
	}

	config, cdi := block.field("config"), o.values.at("cdi.enabled")
	o.setsListStrategy = o.installOf(o.values).isFrom(operatorWithCDI) && (cdi.empty() || cdi.isTrue())
	if entries := o.configEntries(config, sharingLost); entries != nil {
		o.pluginConfigs(entries, config.field("default"), "", "mig.strategy")
	} else if fallback := config.field("default"); !config.settled && !fallback.empty() {
		o.note(fallback, NoEffect, "It chooses an entry of a ConfigMap, but config.name names no ConfigMap.")
	}
}

// inline returns the data of the ConfigMap that the chart makes for a config block, or nil.
func (o operator) inline(config *node) *node {
	data := config.field("data")
	if !o.helm {
		return nil
	}
	if o.flag(config.field("create"), false) && !data.empty() {
		config.field("name").settled, data.settled = true, true
		return data
	}
	if !data.empty() {
		o.note(data, NoEffect, "The chart makes this ConfigMap only with `create: true`.")
	}
	return nil
}

func (o operator) configEntries(config *node, loss string) *node {
	data := o.inline(config)
	if data == nil {
		return o.configMap(config, loss)
	}
	if config.field("name").empty() {
		o.note(data, NoEffect, "The operator reads it only if config.name is set.")
		return nil
	}
	if data.shape != mapping {
		o.note(data, Lost, "The chart takes a mapping here, so %s; correct it and import again.", loss)
		return nil
	}
	return data
}
