package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// This file has the charts of the three vendors' DRA drivers, which all descend from Kubernetes' example driver.

func nvidiaDRAChart() *chart {
	return &chart{
		name: "dra-driver-nvidia-gpu", alias: "nvidia-dra-driver-gpu", vendor: model.NVIDIA, role: draRole,
		keys: sync.OnceValue(nvidiaDRAKeys), installsNFD: noNFD, convert: (*importer).nvidiaDRA, pods: (*importer).nvidiaDRAPods,
		places: func(im *importer, in install) placed {
			if in.chart.handsOut(in.values) == 0 {
				return placed{vendor: model.NVIDIA, from: in.from}
			}
			p := im.placedByDRAChart(in)
			// The chart has an affinity for NFD's labels, unless the values replace it.
			p.amongGPUs = p.amongGPUs || !in.values.at("kubeletPlugin.affinity."+requiredTerms).written()
			return p
		},
		handsOut: func(values *node) model.Job {
			if values.at("resources.gpus.enabled").isFalse() {
				return 0
			}
			return model.OffersClaims
		},
	}
}

func intelDRAChart() *chart {
	return &chart{
		name: "intel-gpu-resource-driver-chart", alias: "intel-gpu-resource-driver", vendor: model.Intel, role: draRole,
		keys: sync.OnceValue(intelDRAKeys), convert: (*importer).intelDRA, pods: (*importer).intelDRAPods, handsOut: always(model.OffersClaims),
		installsNFD: func(im *importer, values *node) bool { return im.flag(values.at("nfd.enabled"), false) },
		places: func(im *importer, in install) placed {
			if !im.flag(in.values.at("nodeFeatureRules.enabled"), false) {
				return im.placedByDRAChart(in)
			}
			off(in.values.at("kubeletPlugin.nodeSelector"), "With nodeFeatureRules, the chart selects on their label.")
			return placed{vendor: model.Intel, from: in.from, labels: map[string]string{model.Intel.Present: "true"}, ruleGoes: true}
		},
	}
}

func (im *importer) placedByDRAChart(in install) placed {
	return im.placedBy(in.chart.vendor, in.values.at("kubeletPlugin.nodeSelector"), in.values.at("kubeletPlugin.affinity"))
}

func amdDRAChart() *chart {
	return &chart{
		name: "k8s-gpu-dra-driver", vendor: model.AMD, role: draRole, places: (*importer).placedByDRAChart,
		keys: sync.OnceValue(amdDRAKeys), installsNFD: noNFD, convert: (*importer).amdDRA, pods: (*importer).amdDRAPods, handsOut: always(model.OffersClaims),
	}
}

const noWebhook = "gpuloom runs no webhook, so a fault in a claim's parameters shows only when its pod starts."

// draKeys are those that all three charts have.
func draKeys(driver *model.Component) *keys {
	k := &keys{}
	k.carried("image.repository|tag imagePullSecrets kubeletPlugin.nodeSelector")
	k.patched(driver.Name, "image.pullPolicy=IfNotPresent")
	k.add(Needless, everyTaint, "kubeletPlugin.tolerations")
	k.add(Lost, restOfAffinity, "kubeletPlugin.affinity")
	k.add(Needless, ownNames, "nameOverride|fullnameOverride|selectorLabelsOverride serviceAccount.create=true serviceAccount.name|annotations")
	return k
}

// withKubeletKeys adds those that only NVIDIA's and AMD's charts share.
func withKubeletKeys(k *keys, driver *model.Component) *keys {
	k.carried("kubeletPlugin.kubeletPluginsDirectoryPath|kubeletRegistrarDirectoryPath|podAnnotations|priorityClassName")
	k.patched(driver.Name, `kubeletPlugin.podSecurityContext
		kubeletPlugin.updateStrategy.type=RollingUpdate kubeletPlugin.updateStrategy.rollingUpdate kubeletPlugin.containers.init`)
	k.add(Needless, ownNames, "namespaceOverride allowDefaultNamespace=false")
	k.add(Lost, noWebhook, "webhook")
	return k
}

// nvidiaDRAKeys are those of dra-driver-nvidia-gpu, shortly before v0.5.0.
func nvidiaDRAKeys() *keys {
	k := withKubeletKeys(draKeys(model.NVIDIADRA), model.NVIDIADRA)
	k.carried("resources.gpus|computeDomains.enabled gpuResourcesEnabledOverride resourceApiVersion")
	k.carried("kubeletPlugin.containers.gpus|computeDomains.env|resources controller.priorityClassName|podAnnotations")
	k.patched(model.NVIDIADRA.Name, `featureGates|consumableShares|nvidiaCDIHookPath|altProcDevices|maskNvidiaDriverParams logVerbosity=4
		kubeletPlugin.metrics kubeletPlugin.containers.gpus.securityContext
		kubeletPlugin.containers.gpus.securityContext.privileged=true kubeletPlugin.containers.gpus.healthcheckPort=51516`)
	k.patched(model.NVIDIADomainPlugin.Name, `kubeletPlugin.containers.computeDomains.securityContext
		kubeletPlugin.containers.computeDomains.securityContext.privileged=true
		kubeletPlugin.containers.computeDomains.healthcheckPort=51515 kubeletPlugin.containers.computeDomains.gpuCliqueLabelEnabled=false`)
	k.patched(model.NVIDIADomainController.Name, `controller.replicas=1 controller.leaderElection|metrics|podSecurityContext
		controller.nodeSelector|tolerations|affinity|containers`)
	k.add(Lost, "gpuloom's ComputeDomains run their own IMEX daemons, one set to a domain. Mask nvidia-imex.service on the hosts.",
		`resources.computeDomains.imex.mode=driverManaged resources.computeDomains.imex.isolation=domain
		resources.computeDomains.imex.hostSocketPath=/etc/nvidia-imex/imex_ctrl.sock`)
	k.add(Lost, "Write `networkPolicy: {enabled: true}`, which limits every pod of the stack; see `gpuloom explain docs/network-policy.md`.", "controller|kubeletPlugin.networkPolicy.enabled=false")
	k.add(Lost, ownDriverRoot, "nvidiaDriverRoot=/")
	return k
}

func (im *importer) nvidiaDRA(values *node) {
	gpus := values.at("resources.gpus.enabled")
	// The chart refuses to offer GPUs without this second switch, which does nothing else.
	values.field("gpuResourcesEnabledOverride").settled = true
	version, _ := im.text(values.field("resourceApiVersion"))
	claims := im.flag(gpus, true) && im.useClaims(gpus, model.NVIDIA, func(s *spec.Stack) { s.NVIDIA.Allocation = byClaims })
	if claims && !strings.Contains(version, "beta") && im.carry(gpus, func(s *spec.Stack) { draIn(s).ExtendedResource = true }) {
		im.assume("From 25.12 the chart lets DRA serve pods that ask for nvidia.com/gpu, so the spec does too. " +
			"Before Kubernetes 1.36, remove nvidia.dra.extendedResource unless the feature gate DRAExtendedResource is on.")
	}
	domains := im.computeDomains(values.at("resources.computeDomains.enabled"))
	if !domains {
		for _, block := range []string{"controller", "resources.computeDomains", "kubeletPlugin.containers.computeDomains"} {
			values.at(block).verdict = &verdict{Lost, "It is for ComputeDomains, which the spec does not run."}
			if values.at("resources.computeDomains.enabled").isFalse() {
				off(values.at(block), "The old stack has ComputeDomains turned off, so nothing read this key.")
			}
		}
	}
	if gpus.isFalse() && !slices.ContainsFunc(im.old, func(in install) bool { return in.chart.vendor == model.NVIDIA && in.chart.role != draRole }) {
		im.assume("The files do not show what hands out NVIDIA's GPUs, so the spec has the profile's default. " +
			"Import again with the values of the operator or the plugin's chart too.")
	}
	if root := values.field("nvidiaDriverRoot"); path.Clean(root.value) == containerDriverRoot && im.stack.NVIDIA.Driver.Mode != spec.Container {
		im.note(root, Lost, "That is where a driver container puts the driver, and the spec has none. Import again with the GPU Operator's values too.")
	} else {
		im.driverRoot(root)
	}

	selector := values.at("kubeletPlugin.nodeSelector")
	// This label only let the driver manager stop the pod. gpuloom's is stopped by a label that nobody need set.
	labels := im.labels(selector)
	delete(labels, draEvictionLabel)
	if !claims && len(labels) > 0 {
		im.note(selector, Lost, "It is not for the device plugin's nodes. For ComputeDomains on only some nodes, set nvidia.dra in a pool (`gpuloom explain docs/pools.md`).")
	}
	im.draBasics(values, im.release.Images.NVIDIADRA, claims || domains)
}

const draEvictionLabel = "nvidia.com/dra-kubelet-plugin"

// draBasics carries the image and the kubelet's directories, if the spec runs a pod of that image.
func (im *importer) draBasics(values *node, image string, runs bool) {
	if webhook := values.field("webhook"); !webhook.field("enabled").isTrue() {
		off(webhook, "The old stack has the webhook turned off, so nothing read this key.")
	}
	if !runs {
		for _, block := range []string{"image", "imagePullSecrets", "kubeletPlugin"} {
			values.field(block).verdict = &verdict{Lost, "The spec does not run this DRA driver."}
		}
		return
	}
	if repository := values.at("image.repository"); !repository.settled {
		im.carryRepository(repository, image)
	}
	im.carryTag(values.at("image.tag"), image)
	im.carryPullSecrets(values.field("imagePullSecrets"))
	im.kubeletRoot(values.at("kubeletPlugin.kubeletPluginsDirectoryPath"), "plugins")
	im.kubeletRoot(values.at("kubeletPlugin.kubeletRegistrarDirectoryPath"), "plugins_registry")
}

// amdDRAKeys are those of k8s-gpu-dra-driver's chart.
func amdDRAKeys() *keys {
	k := withKubeletKeys(draKeys(model.AMDDRA), model.AMDDRA)
	k.carried("kubeletPlugin.containers.plugin.resources cdi.dynamicPath")
	k.patched(model.AMDDRA.Name, `kubeletPlugin.containers.plugin.securityContext
		kubeletPlugin.containers.plugin.securityContext.privileged=true kubeletPlugin.containers.plugin.healthcheckPort=51515`)
	// These are listed one by one, or NVIDIA's chart, which has them too, would seem the likelier.
	k.add(Needless, "AMD's DRA driver has no controller, so there is no pod for this setting.", "controller.priorityClassName|podAnnotations|podSecurityContext|nodeSelector|tolerations|affinity|containers")
	return k
}

func (im *importer) amdDRA(values *node) {
	claims := im.useClaims(im.installOf(values).from, model.AMD, func(s *spec.Stack) { s.AMD.Allocation = byClaims })
	im.cdiDirectory(values.at("cdi.dynamicPath"), model.AMDDRA, claims)
	im.draBasics(values, im.release.Images.AMDDRA, claims)
}

// intelDRAKeys are those of intel-gpu-resource-driver-chart 0.11.
func intelDRAKeys() *keys {
	k := draKeys(model.IntelDRA)
	k.carried("image.name nfd.enabled kubeletPlugin.resources")
	k.add(NoEffect, "The chart has this key, but none of its templates reads it.", "kubeletPlugin.podAnnotations")
	k.patched(model.IntelDRA.Name, "kubeletPlugin.healthcheckPort=51516 serviceAccount.automount=true")
	k.add(Needless, "gpuloom's pod is always privileged, since it asks the GPUs themselves for their details.", "kubeletPlugin.privileged=true")
	k.add(Lost, "gpuloom's pod does not watch the GPUs' health. `intel.metrics.enabled` runs XPU Manager, for metrics alone.",
		"kubeletPlugin.healthMonitoring.enabled=false kubeletPlugin.healthMonitoring.ignoreHealthWarning=true xpumdEnabled=false xpumd")
	k.add(Lost, "gpuloom serves containers only, and binds no GPU to another module.", "kubeletPlugin.manageBinding.enabled=false")
	k.carried("cdi.dynamicPath")
	k.add(Needless, "gpuloom's pod writes its CDI files only to the dynamic directory.", "cdi.staticPath=/etc/cdi")
	k.add(Lost, "Under gpuloom a pod must claim an Intel GPU. To keep this resource, patch extendedResourceName into the DeviceClass "+model.Intel.DRADriver+".",
		"enableDRAExtendedResources=false extendedResourceName=intel.com/gpu")
	k.add(Lost, "In a spec, the profile says whether the cluster is OpenShift. If it is, import with `--profile openshift`.", "openshift.enabled=false openshift.version|sccName")
	k.add(Lost, intelRule, "nodeFeatureRules.enabled=false")
	nfdKeys(k, "nfd")
	return k
}

func (im *importer) intelDRA(values *node) {
	if !im.flag(values.at("nfd.enabled"), false) {
		off(values.field("nfd"), nfdOff)
	}
	if extended := values.field("enableDRAExtendedResources"); extended.isTrue() {
		im.caution("Under the spec, a pod must claim an Intel GPU with a ResourceClaim. One that asks for it as a resource will not be scheduled.")
	}
	if openShift := values.field("openshift"); openShift.field("enabled").isTrue() == im.Profile.SecurityContextConstraints {
		openShift.settled = true
	}
	claims := im.useClaims(im.installOf(values).from, model.Intel, func(s *spec.Stack) { s.Intel.Allocation = byClaims })
	im.cdiDirectory(values.at("cdi.dynamicPath"), model.IntelDRA, claims)
	if claims && !im.installOf(values).isBefore("0.11.0") {
		health := " Nor does its pod watch the GPUs' health."
		if values.at("kubeletPlugin.healthMonitoring.enabled").isFalse() {
			health = ""
		}
		im.caution("From 0.11, Intel's chart has the DeviceClass gpu-vfio.intel.com, and by default binds a GPU to VFIO for a virtual machine that claims it. "+
			"The spec has neither, so such a claim is no longer served.%s Containers' claims on gpu.intel.com work as before.", health)
	}
	image := im.release.Images.IntelDRA
	if block := values.field("image"); claims {
		// This chart's repository lacks the image's own name.
		im.carryNamedImage(block.field("repository"), block.field("name"), image)
	}
	im.draBasics(values, image, claims)
}

// cdiDirectory carries the host's directory for CDI files, which the container runtime must read. Talos's is often not the usual one.
func (im *importer) cdiDirectory(key *node, driver *model.Component, runs bool) {
	if directory, found := im.text(key); found && runs && cleanPath(directory) != cleanPath(kube.CDISpecs.Path()) {
		patch := fmt.Sprintf("kind: DaemonSet\nmetadata: {name: any}\nspec: {template: {spec: {volumes: [{name: cdi, hostPath: {path: %q}}]}}}\n", directory)
		im.carryPatch(key, patchOf(driver, patch))
	}
}
