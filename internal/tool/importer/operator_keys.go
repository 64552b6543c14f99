package importer

import (
	"fmt"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
)

const (
	sandboxComponents = "vfioManager|vgpuManager|vgpuDeviceManager|sandboxDevicePlugin|kataSandboxDevicePlugin|ccManager"
	everyTaint        = "gpuloom's pods tolerate every taint, including these. To tolerate fewer, list them under tolerations in the spec."
	ownNames          = "gpuloom's objects have fixed names. To choose their namespace, write the key namespace in the spec."
	ownNFD            = "gpuloom configures its own NFD. If other workloads rely on this, patch nfd-worker, nfd-master or nfd-gc, " +
		"or run an NFD yourself and write `nfd.mode: existing`."
	noOperator     = "It is for the operator itself, and gpuloom runs none."
	driverPool     = "A driver for some nodes is a pool with its own nvidia.driver (`gpuloom explain docs/pools.md`)."
	noVGPU         = "gpuloom does not set up vGPU guests. Install that driver on the host, and write `nvidia.driver.mode: preinstalled`."
	followsPlugin  = "gpuloom runs all of a vendor's pods on the nodes that get its plugin."
	restOfAffinity = "The spec keeps only what an affinity requires of a node's labels. For the rest, add a patch (`gpuloom explain docs/patches.md`)."
	ownDriverRoot  = "The profile says where the host keeps its driver. For another place, write a profile with nvidia.smiPaths and " +
		"nvidia.driverRoot (`gpuloom explain docs/profiles/generic.md`)."
)

var alwaysGFD = "gpuloom runs GFD wherever NFD runs. To keep it off a node, label the node " + model.NVIDIAGFD.SwitchLabel() + "=false."

func byNFD(vendor *model.Vendor) string {
	return "gpuloom finds GPU nodes by NFD's labels. To narrow them, write nodeSelector; to use other labels, " + vendor.Name + ".detect."
}

// operatorKeys are those that the chart and the ClusterPolicy of GPU Operator v26.7.0 share.
func operatorKeys() *keys {
	k := &keys{complete: true}
	for block, component := range map[string]*model.Component{
		"driver": model.NVIDIADriver, "driver.manager": model.NVIDIADriver, "gds": model.NVIDIADriver, "gdrcopy": model.NVIDIADriver,
		"toolkit": model.NVIDIAToolkit, "devicePlugin": model.NVIDIAPlugin, "gfd": model.NVIDIAGFD,
		"dcgmExporter": model.NVIDIAExporter, "migManager": model.NVIDIAMIGManager,
	} {
		k.carried(block + ".repository|image|version|imagePullSecrets")
		k.patched(component.Name, strings.ReplaceAll("@.args @.imagePullPolicy=IfNotPresent @.hostNetwork=false", "@", block))
	}
	k.patched(model.NVIDIADriver.Name, "gds|gdrcopy.env|resources driver.manager.resources")
	k.add(Lost, "Import did not carry this variable over. To say how an upgrade evicts pods, write nvidia.update. For anything else, add a patch for "+
		model.NVIDIADriver.Name+" (`gpuloom explain docs/patches.md`).", "driver.manager.env")
	k.carried(`driver|toolkit|devicePlugin|gfd|dcgmExporter|migManager.env|resources validator.resources dcgmExporter.annotations
		daemonsets.labels|annotations daemonsets.priorityClassName=system-node-critical`)
	k.carried(`driver|toolkit|devicePlugin|dcgmExporter|migManager.enabled=true gds|gdrcopy.enabled=false mig.strategy
		driver.usePrecompiled|useOpenKernelModules=false driver.kernelModuleType=auto driver.rdma.enabled|useHostMofed=false
		driver.certConfig|kernelModuleConfig.name driver.repoConfig.configMapName
		devicePlugin|dcgmExporter|migManager.config.name devicePlugin.config.default validator.imagePullSecrets hostPaths.kubeletRootDir
		dcgmExporter.serviceMonitor.enabled|interval|additionalLabels`)
	k.carried(strings.ReplaceAll(`@.autoUpgrade @.maxParallelUpgrades=1 @.waitForCompletion.timeoutSeconds=0 @.drain|waitForCompletion.podSelector
		@.drain.enable=false @.maxUnavailable=`+usualUnavailable, "@", "driver.upgradePolicy"))
	evictionKeys(k, "drain")
	k.patched(model.NVIDIADriver.Name, "driver.startupProbe|livenessProbe|readinessProbe|secretEnv gds.version=2.29.4 gdrcopy.version=v2.6")
	k.patched(model.NVIDIAMPS.Name, "devicePlugin.mps.root=/run/nvidia/mps")
	k.patched(model.NVIDIAMIGManager.Name, "migManager.gpuClientsConfig migManager.config.default=all-disabled")
	k.patched(model.NVIDIAExporter.Name, `dcgmExporter.hpcJobMapping|podLabelAllowlistRegex dcgmExporter.service.type=ClusterIP
		dcgmExporter.service.internalTrafficPolicy=Cluster dcgmExporter.hostPID|enablePodLabels|enablePodUID=false`)
	monitorKeys(k, "dcgmExporter.serviceMonitor")
	k.patched("every DaemonSet", "daemonsets.updateStrategy=RollingUpdate daemonsets.rollingUpdate.maxUnavailable=1")

	k.add(Needless, everyTaint, "daemonsets.tolerations")
	k.add(Lost, alwaysGFD, "gfd.enabled=true")
	k.add(Lost, ownDriverRoot, "hostPaths.rootFS=/ hostPaths.driverInstallDir="+containerDriverRoot)
	k.add(Lost, "The profile says where the toolkit goes. For another place, write a profile with nvidia.toolkitDir (`gpuloom explain docs/profiles/generic.md`).",
		"toolkit.installDir=/usr/local/nvidia")
	k.add(Needless, "gpuloom has its own validator, which does not read the operator's settings. To change its pod, patch nvidia-validator.",
		`validator.env|args|version validator.repository=nvcr.io/nvidia validator.image=gpu-operator validator.hostNetwork=false
		validator.imagePullPolicy=IfNotPresent validator.plugin|toolkit|driver|cuda|vfioPCI|vgpuManager|vgpuDevices.env`)
	k.add(Lost, noVGPU,
		"driver.licensingConfig.configMapName|secretName driver.virtualTopology")
	k.add(NoEffect, "It only chooses the kind of licence server for a vGPU guest.", "driver.licensingConfig.nlsEnabled=true")
	k.add(Lost, "gpuloom serves containers only. It stays off nodes whose label nvidia.com/gpu.workload.config says vm-passthrough or vm-vgpu.",
		"sandboxWorkloads.enabled=false sandboxWorkloads.defaultWorkload=container sandboxWorkloads.mode=kubevirt kataManager "+sandboxComponents)
	k.add(Lost, "gpuloom's exporter has DCGM built in, so the spec has no separate DCGM pod. If other programs connect to that pod, deploy one yourself.", "dcgm")
	k.add(Lost, "gpuloom has no exporter of node status. To learn of a broken node, alert on the readiness of the nvidia-validator pods.", "nodeStatusExporter")
	k.add(Lost, "In a spec, nvidia.toolkit.mode decides how a container gets its GPUs. `gpuloom host` shows what a workload must set.",
		"cdi.enabled=true cdi.nriPluginEnabled|default=false operator.runtimeClass=nvidia")
	k.add(Needless, "gpuloom's Namespace always has the pod security labels that its pods need.", "psa.enabled=false")
	k.add(Lost, "The profile decides this: only openshift compiles the driver in the Driver Toolkit.", "operator.use_ocp_driver_toolkit=false")
	k.add(Lost, "gpuloom's toolkit container works with containerd and CRI-O. For another runtime, install the toolkit on the host.", "operator.defaultRuntime")
	k.add(Needless, noOperator, "operator.labels|annotations|metrics|initContainer")
	k.add(NoEffect, "Kubernetes has had no pod security policies since 1.25.", "psp")
	return k
}

func operatorChartKeys() *keys {
	k := operatorKeys()
	k.carried(`nfd.enabled gpuCluster.deployCR devicePlugin|dcgmExporter|migManager.config.create=false
		devicePlugin|dcgmExporter|migManager.config.data`)
	evictionKeys(k, "gpuPodDeletion")
	k.add(Needless, noOperator, `operator.repository|image|version|imagePullPolicy|imagePullSecrets|env|priorityClassName|nodeSelector
		operator.cleanupCRD|upgradeCRD|tolerations|affinity|logging|resources|defaultGPUMode clusterPolicy.deployCR=true`)
	withDRAKeys(k)
	k.add(Lost, driverPool,
		"driver.nvidiaDriverCRD.enabled=false driver.nvidiaDriverCRD.deployDefaultCR=true driver.nvidiaDriverCRD.driverType=gpu driver.nvidiaDriverCRD.nodeSelector")
	k.add(Lost, "In a spec, the profile says whether the cluster is OpenShift. If it is, import with `--profile openshift`.", "platform.openshift=false")
	k.add(Lost, "Apply these objects yourself, beside the stack.", "extraObjects")
	k.add(Needless, ownNames, "nameOverride|fullnameOverride")
	k.add(Lost, ownNFD, "global")
	k.add(Lost, "The chart's NodeFeatureRules for kernel modules go with it. If your workloads select on their labels, keep a copy under another name.", "nfd.nodefeaturerules=false")
	nfdKeys(k, "node-feature-discovery")
	return k
}

func withDRAKeys(k *keys) *keys {
	k.carried("draDriver.repository|image|version|imagePullSecrets draDriver.computeDomains.enabled=true")
	k.patched(model.NVIDIADRA.Name, "draDriver.featureGates draDriver.imagePullPolicy=IfNotPresent draDriver.gpus.kubeletPlugin")
	k.patched(model.NVIDIADomainPlugin.Name, "draDriver.computeDomains.kubeletPlugin")
	k.patched(model.NVIDIADomainController.Name, "draDriver.computeDomains.controller")
	return k
}

func clusterPolicyKeys() *keys {
	k := operatorKeys()
	evictionKeys(k, "podDeletion")
	k.patched("every DaemonSet", "daemonsets.podSecurityContext")
	k.add(Lost, driverPool, "driver.useNvidiaDriverCRD=false")
	return k
}

func evictionKeys(k *keys, block string) {
	k.carried(fmt.Sprintf("%s.force|deleteEmptyDir=false %[1]s.timeoutSeconds=%d", "driver.upgradePolicy."+block, usualSeconds))
}

// nfdKeys are for NFD's chart as a dependency. Its versions differ, so none of its keys counts as unknown.
func nfdKeys(k *keys, block string) {
	k.add(Needless, everyTaint, block+".worker.tolerations")
	k.add(Needless, "nfd-master and nfd-gc tolerate the control-plane and GPU taints. For others, patch those Deployments.", block+".master|gc.tolerations")
	k.add(Lost, ownNFD, block+" "+block+".master|gc|worker")
	k.add(Needless, "gpuloom's NFD has its own names and accounts.", block+".master|gc|worker.serviceAccount "+block+".nameOverride|fullnameOverride")
	k.add(Needless, "gpuloom's NFD always does this.", block+".enableNodeFeatureApi=true "+block+".gc.enable=true "+block+".gc.replicaCount=1")
}
