package importer

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

// This file says which of each chart's keys set the resources, variables, priority, labels and annotations of which pods.

func (im *importer) operatorPods(values *node) {
	for _, operand := range []struct {
		block     string
		component *model.Component
	}{
		{"driver", model.NVIDIADriver}, {"toolkit", model.NVIDIAToolkit}, {"gfd", model.NVIDIAGFD}, {"dcgmExporter", model.NVIDIAExporter},
	} {
		im.entriesOf(operand.component).operand(values.field(operand.block))
	}
	im.entriesOf(model.NVIDIAPlugin, model.NVIDIAMPS).resources(values.at("devicePlugin.resources"))
	im.entriesOf(model.NVIDIAPlugin).operatorEnv(values.at("devicePlugin.env"))
	im.entriesOf(model.NVIDIADriver).managerNetwork(values.at("driver.manager.env"))
	im.entriesOf(model.NVIDIAValidator).resources(values.at("validator.resources"))

	all, daemonSets := im.entry(spec.AllComponents), values.field("daemonsets")
	for _, key := range []string{"app", "app.kubernetes.io/part-of"} {
		if label := daemonSets.field("labels").field(key); !label.empty() {
			im.note(label, Lost, "The operator puts this label on its DaemonSets, but not on their pods. For the same, add a patch (`gpuloom explain docs/patches.md`).")
		}
	}
	labelled, annotated := all.labels(daemonSets.field("labels")), all.annotations(daemonSets.field("annotations"))
	if prioritised := all.priorityClass(daemonSets.field("priorityClassName")); labelled || annotated || prioritised {
		im.assume("components.all has the settings of the operator's daemonsets. They are now for every pod of the stack, NFD's included, " +
			"and not for the DaemonSet objects themselves.")
	}
	im.entriesOf(model.NVIDIAExporter).annotations(values.at("dcgmExporter.annotations"))
	im.entriesOf(model.NVIDIAExporter).podDetails(values.field("dcgmExporter"))
}

// operand is for a block of the operator's that has both resources and env.
func (e entries) operand(block *node) {
	e.resources(block.field("resources"))
	e.operatorEnv(block.field("env"))
}

func (im *importer) operatorChartPods(values *node) {
	im.operatorPods(values)
	im.entriesOf(model.NVIDIADRA).operand(values.at("draDriver.gpus.kubeletPlugin"))
	im.entriesOf(model.NVIDIADRA).featureGates(values.at("draDriver.featureGates"))
	im.entriesOf(model.NVIDIADomainPlugin).operand(values.at("draDriver.computeDomains.kubeletPlugin"))
	im.entriesOf(model.NVIDIADomainController).operand(values.at("draDriver.computeDomains.controller"))
	im.nfdPods(values.field("node-feature-discovery"))
}

// nfdPods is for NFD's chart as a dependency.
func (im *importer) nfdPods(values *node) {
	if values.verdict == nil && im.stack.NFD.Mode == spec.NFDInstall {
		im.carryRepository(values.at("image.repository"), im.release.Images.NFD)
		im.carryPullSecrets(values.field("imagePullSecrets"))
		if sources := values.at("worker.config.sources"); !sources.field("custom").empty() || !sources.field("usb").empty() {
			im.caution("The chart's NFD has rules of your own, which gpuloom's NFD does not. If workloads select on their labels, " +
				"write them as NodeFeatureRule objects, or run an NFD yourself and write `nfd.mode: existing`.")
		}
	}
	im.entriesOf(model.NFDMaster, model.NFDCollector, model.NFDWorker).priorityClass(values.field("priorityClassName"))
	im.entriesOf(model.NFDWorker).priorityClass(values.at("worker.priorityClassName"))
	carry := func(block *node, component *model.Component) {
		e := im.entriesOf(component)
		e.resources(block.field("resources"))
		e.env(block.field("extraEnvs"))
		e.labels(block.field("labels"))
		e.annotations(block.field("annotations"))
		e.network(block)
	}
	carry(values.field("master"), model.NFDMaster)
	carry(values.field("gc"), model.NFDCollector)
	carry(values.field("worker"), model.NFDWorker)
}

// pluginPods is for NVIDIA's plugin chart, which has one set of keys for all the pods that it runs.
func (im *importer) pluginPods(values *node) {
	var components []*model.Component
	if pluginUnlessOff(values) != 0 || !values.at("gfd.enabled").isTrue() {
		components = append(components, model.NVIDIAPlugin, model.NVIDIAMPS)
	}
	if values.at("gfd.enabled").isTrue() {
		components = append(components, model.NVIDIAGFD)
	}
	e := im.entriesOf(components...)
	e.resources(values.field("resources"))
	e.pod(values)
	im.nfdPods(values.field("nfd"))

	plugin := im.entriesOf(model.NVIDIAPlugin)
	plugin.variableFrom(values.field("deviceIDStrategy"), "DEVICE_ID_STRATEGY", "uuid")
	plugin.variableFrom(values.field("deviceDiscoveryStrategy"), "DEVICE_DISCOVERY_STRATEGY", "auto")
	if im.keptCDI {
		plugin.variableFrom(values.at("cdi.nvidiaHookPath"), "NVIDIA_CDI_HOOK_PATH", "")
		plugin.variableFrom(values.at("cdi.featureFlags"), "CDI_FEATURE_FLAGS", "")
	}
	plugin.variableFrom(values.field("gdrcopyEnabled"), "GDRCOPY_ENABLED", "")
	plugin.variableFrom(values.field("gdsEnabled"), "GDS_ENABLED", "")
	plugin.variableFrom(values.field("mofedEnabled"), "MOFED_ENABLED", "")
}

// pod is for a block that has both podAnnotations and priorityClassName.
func (e entries) pod(block *node) {
	e.annotations(block.field("podAnnotations"))
	class := block.field("priorityClassName")
	// These charts have a class by default, and an empty one takes it away.
	if class.shape == scalar && class.value == "" && e.names != nil {
		e.set(class, func(c *spec.Component) { c.PriorityClassName = new("") })
	} else {
		e.priorityClass(class)
	}
}

func (im *importer) nvidiaDRAPods(values *node) {
	container := func(path string, component *model.Component) {
		im.entriesOf(component).resources(values.at(path + ".resources"))
		im.entriesOf(component).env(values.at(path + ".env"))
	}
	container("kubeletPlugin.containers.gpus", model.NVIDIADRA)
	container("kubeletPlugin.containers.computeDomains", model.NVIDIADomainPlugin)
	container("controller.containers.computeDomain", model.NVIDIADomainController)
	im.entriesOf(model.NVIDIADRA).featureGates(values.field("featureGates"))
	im.entriesOf(model.NVIDIADRA, model.NVIDIADomainPlugin).pod(values.field("kubeletPlugin"))
	im.entriesOf(model.NVIDIADomainController).pod(values.field("controller"))
}

func (im *importer) amdDRAPods(values *node) {
	e := im.entriesOf(model.AMDDRA)
	e.resources(values.at("kubeletPlugin.containers.plugin.resources"))
	e.pod(values.field("kubeletPlugin"))
}

func (im *importer) intelDRAPods(values *node) {
	im.entriesOf(model.IntelDRA).resources(values.at("kubeletPlugin.resources"))
	im.nfdPods(values.field("nfd"))
}

func (im *importer) amdPods(values *node) {
	im.entriesOf(model.AMDPlugin).resources(values.at("dp.resources"))
	im.entriesOf(model.AMDLabeller).resources(values.at("lbl.resources"))
	im.nfdPods(values.field("node-feature-discovery"))
}

// featureGates carries the one gate of NVIDIA's DRA driver that needs no further mount or permission, and warns of the others that are on.
func (e entries) featureGates(gates *node) {
	if !e.takes(gates, mapping) {
		return
	}
	if slicing := gates.field("TimeSlicingSettings"); e.flag(slicing, false) {
		e.set(slicing, func(c *spec.Component) {
			c.Env = append(c.Env, spec.EnvVar{Name: "FEATURE_GATES", Value: slicing.key + "=true"})
		})
	}
	for _, gate := range gates.children() {
		if gate.unsettled() && gate.isTrue() {
			e.caution("The old DRA driver has the feature gate %s on, and the spec leaves it at its default. A claim that needs it may be refused.", gate.key)
		}
	}
}
