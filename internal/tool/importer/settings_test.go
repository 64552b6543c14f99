package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

// env writes a list of variables from words of the form NAME=VALUE.
func env(variables ...string) string {
	for i, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		variables[i] = fmt.Sprintf("{name: %s, value: %q}", name, value)
	}
	return "env: [" + strings.Join(variables, ", ") + "]"
}

// operatorWith is the values of an operator that has no MIG and no metrics.
func operatorWith(fields string) string {
	return "{mig: {strategy: none}, dcgmExporter: {enabled: false}, " + fields + "}"
}

// toolkitWith adds a toolkit container with these variables, on the host's driver.
func toolkitWith(variables ...string) string {
	return "driver: {enabled: false}, toolkit: {" + env(variables...) + "}"
}

const (
	shut, mountsOn = acceptsVariable + "=false", acceptsMounts + "=true"
	byMounts       = ", devicePlugin: {env: [{name: DEVICE_LIST_STRATEGY, value: volume-mounts}]}"
	onHost         = "driver: {enabled: false}, toolkit: {enabled: false}"
	noPlugin       = ", devicePlugin: {enabled: false}"
	forGKE         = `driver: {enabled: false}, hostPaths: {driverInstallDir: /home/kubernetes/bin/nvidia}, cdi: {enabled: true, default: true},
		toolkit: {installDir: /home/kubernetes/bin/nvidia, env: [{name: RUNTIME_CONFIG_SOURCE, value: file}]}`
	forAKS  = onHost + ", operator: {runtimeClass: nvidia-container-runtime}"
	forSLES = `toolkit: {enabled: false}, driver: {repository: registry.suse.com/third-party/nvidia, usePrecompiled: true, version: 595,
		upgradePolicy: {autoUpgrade: false}}`

	ownToolkit = "driver: {mode: preinstalled}, toolkit: {mode: container}"
	gentle     = "update: {strategy: OnDelete, evictEmptyDir: false}"
)

func nvidia(fields string) string { return installed + ", nvidia: {" + fields + "}" }

// settingCases each have a phrase that the report must hold, or none if it must have no warning.
var settingCases = map[string]struct {
	files []string
	expectation
	says string
}{
	"isolation": {[]string{operatorWith(toolkitWith(shut, mountsOn) + byMounts)},
		expectation{"ubuntu", nvidia(ownToolkit + ", isolation: true"), "", ""}, ""},
	"isolation by CDI alone": {[]string{operatorWith(toolkitWith(shut))},
		expectation{"ubuntu", nvidia(ownToolkit + ", isolation: true"), "", ""}, "only some of the three"},
	"mounts, with the variable still accepted": {[]string{operatorWith(toolkitWith(mountsOn) + byMounts)},
		expectation{"ubuntu", nvidia(ownToolkit), acceptsMounts + " " + listStrategy, ""}, "isolates nothing"},
	"the last entry counts": {[]string{operatorWith(toolkitWith(shut, acceptsVariable+"=true"))},
		expectation{"ubuntu", nvidia(ownToolkit), "", ""}, ""},
	"isolation that cannot be read": {[]string{operatorWith(toolkitWith(acceptsVariable + "=${OPEN}"))},
		expectation{"ubuntu", nvidia(ownToolkit), acceptsVariable, ""}, "does not isolate"},
	"isolation on a profile with no toolkit container": {[]string{operatorWith(toolkitWith(shut, mountsOn) + byMounts)},
		expectation{"eks-al2023", nvidia(preinstalled + ", isolation: true"), "toolkit.enabled", ""}, "cannot configure a preinstalled toolkit"},
	"mounts for the host's toolkit": {[]string{"deviceListStrategy: volume-mounts"},
		expectation{"ubuntu", byChartLabels("ubuntu") + ", nvidia: {" + preinstalled + ", isolation: true}", "", ""}, "which is done for isolation"},
	"mounts in the plugin's own file": {[]string{"config: {map: {a: 'flags: {plugin: {deviceListStrategy: [volume-mounts]}}'}}"},
		expectation{"ubuntu", byChartLabels("ubuntu") + ", " + plain, "deviceListStrategy", ""}, "nvidia.isolation: true"},

	"k0s": {[]string{operatorWith(toolkitWith("CONTAINERD_CONFIG=/etc/k0s/containerd.d/nvidia.toml", "CONTAINERD_SOCKET=/run/k0s/containerd.sock",
		"CONTAINERD_RUNTIME_CLASS=nvidia") + ", hostPaths: {kubeletRootDir: /var/lib/k0s/kubelet/}")},
		expectation{"ubuntu", nvidia(ownToolkit) + ", runtime: k0s", "", ""}, ""},
	"MicroK8s": {[]string{operatorWith(toolkitWith("CONTAINERD_CONFIG=/var/snap/microk8s/current/args/containerd-template.toml",
		"CONTAINERD_SOCKET=/var/snap/microk8s/common/run/containerd.sock", "RUNTIME_CONFIG_SOURCE=file=/var/snap/microk8s/current/args/containerd.toml"))},
		expectation{"ubuntu", nvidia(ownToolkit) + ", runtime: microk8s", "", ""}, ""},
	"k0s on Flatcar": {[]string{operatorWith(toolkitWith("CONTAINERD_SOCKET=/run/k0s/containerd.sock"))},
		expectation{"flatcar", nvidia(preinstalled), "toolkit.enabled toolkit.env", ""}, "k0s, a runtime that profile flatcar does not take. If the nodes run it, import again with --profile generic"},
	"k0s, by its kubelet": {[]string{operatorWith(onHost + ", hostPaths: {kubeletRootDir: /var/lib/k0s/kubelet}")},
		expectation{"debian", nvidia(preinstalled) + ", runtime: k0s", "", ""}, ""},
	"the usual paths": {[]string{operatorWith(toolkitWith("CONTAINERD_SOCKET=/var/run/containerd/containerd.sock") + ", hostPaths: {kubeletRootDir: /var/lib/kubelet}")},
		expectation{"ubuntu", nvidia(ownToolkit), "", ""}, ""},
	"other paths": {[]string{operatorWith(toolkitWith("RUNTIME_CONFIG=/ignored.toml", "CONTAINERD_CONFIG=/opt/kube/containerd/config.toml",
		"CONTAINERD_SOCKET=/opt/kube/run/c.sock") + ", hostPaths: {kubeletRootDir: /data/kubelet}")},
		expectation{"ubuntu", nvidia(ownToolkit) + `, runtime: containerd-imported, runtimes: [{name: containerd-imported, engine: containerd, kubeletRoot: /data/kubelet,
			config: /opt/kube/containerd/config.toml, dropIn: /opt/kube/containerd/conf.d/99-nvidia.toml, socket: /opt/kube/run/c.sock}]`, "", ""}, "configTemplate"},
	"k3s, with its kubelet elsewhere": {[]string{operatorWith(toolkitWith("CONTAINERD_SOCKET=/run/k3s/containerd/containerd.sock") + ", hostPaths: {kubeletRootDir: /data/kubelet}")},
		expectation{"ubuntu", nvidia(ownToolkit) + `, runtime: k3s-imported, runtimes: [{name: k3s-imported, engine: containerd, kubeletRoot: /data/kubelet,
			socket: /run/k3s/containerd/containerd.sock, ownsRuntimeClass: true, kubeletVersion: '.*\+k3s.*'}]`, "", ""}, ""},
	"isolation that the platform would have to set": {[]string{operatorWith(toolkitWith(shut) + noPlugin)},
		expectation{"aks", nvidia(preinstalled + ", allocation: platform"), "toolkit.enabled " + acceptsVariable, ""}, "nvidia.isolation in the spec, which gpuloom refuses"},
	"a path that cannot be read": {[]string{operatorWith(toolkitWith("CONTAINERD_SOCKET=${SOCKET}"))},
		expectation{"ubuntu", nvidia(ownToolkit), "CONTAINERD_SOCKET.value", ""}, "placeholder"},

	"GKE":            {[]string{operatorWith(forGKE)}, expectation{"gke", nvidia(ownToolkit), "", ""}, ""},
	"GKE, as Ubuntu": {[]string{operatorWith(forGKE)}, expectation{"ubuntu", nvidia(ownToolkit), "driverInstallDir installDir", ""}, "for profile gke"},
	"GKE, with Google's plugin": {[]string{operatorWith(onHost + noPlugin)},
		expectation{"gke", nvidia("driver: {mode: preinstalled}, allocation: platform"), "", ""}, ""},
	"GKE, with a toolkit beside Google's plugin": {[]string{operatorWith("driver: {enabled: false}" + noPlugin)},
		expectation{"gke", nvidia("driver: {mode: preinstalled}, allocation: platform"), "toolkit.enabled", ""}, "no toolkit container"},
	"GKE, with no toolkit": {[]string{operatorWith(onHost)}, expectation{"gke", nvidia("driver: {mode: preinstalled}"), "", ""}, "the spec runs one"},
	"AKS":                  {[]string{operatorWith(forAKS)}, expectation{"aks", nvidia(preinstalled), "", ""}, "Remove runtimeClassName"},
	"AKS, as Ubuntu":       {[]string{operatorWith(forAKS)}, expectation{"ubuntu", nvidia(preinstalled), "runtimeClass", ""}, "profile aks"},
	"Flatcar":              {[]string{operatorWith(onHost)}, expectation{"flatcar", nvidia(preinstalled), "", ""}, ""},
	"Bottlerocket": {[]string{operatorWith(onHost + noPlugin)},
		expectation{"eks-bottlerocket", nvidia(preinstalled + ", allocation: platform"), "", ""}, ""},
	"Bottlerocket, as any Linux": {[]string{operatorWith(onHost + noPlugin)},
		expectation{"generic", nvidia(preinstalled + ", allocation: platform"), "", ""}, "eks-bottlerocket"},
	"Bottlerocket, with a second plugin": {[]string{operatorWith(onHost)},
		expectation{"eks-bottlerocket", nvidia(preinstalled), "", ""}, "run a device plugin of their own"},
	"SLES, with no kernel": {[]string{operatorWith(forSLES)}, expectation{"sles", nvidia(preinstalled), "driver", ""}, "--kernel"},
	"SLES, as Ubuntu": {[]string{operatorWith(forSLES)},
		expectation{"ubuntu", nvidia("driver: {mode: container}, toolkit: {mode: preinstalled}, " + gentle), "repository usePrecompiled version", ""}, "for profile sles"},

	"no plugin, on a toolkit container": {[]string{operatorWith("driver: {enabled: false}" + noPlugin)},
		expectation{"ubuntu", nvidia(ownToolkit), "devicePlugin.enabled", ""}, "do not show what hands out"},
	"the plugin's chart, for its labels alone": {[]string{helmRelease("nvidia-device-plugin", "values: {gfd: {enabled: true}"+noPlugin+"}")},
		expectation{"eks-bottlerocket", nvidia(preinstalled + ", allocation: platform"), "", ""}, ""},
	"the plugin's chart beside an operator": {[]string{helmRelease("nvidia-device-plugin", ""), operatorWith(onHost + noPlugin)},
		expectation{"ubuntu", nvidia(preinstalled), "", ""}, ""},
	"an operator that is set up for DRA": {[]string{"{dcgmExporter: {enabled: false}, driver: {upgradePolicy: {autoUpgrade: false}, manager: {" +
		env("NODE_LABEL_FOR_GPU_POD_EVICTION="+draEvictionLabel) + "}}" + noPlugin + "}"},
		expectation{"ubuntu", nvidia("driver: {mode: container}, toolkit: {mode: container}, allocation: dra, " + gentle), "", ""}, "set up for NVIDIA's DRA driver"},
	"NVIDIA's DRA chart beside an operator": {[]string{
		helmRelease("nvidia-dra-driver-gpu", `values: {gpuResourcesEnabledOverride: true, nvidiaDriverRoot: /run/nvidia/driver,
			resources: {computeDomains: {enabled: false}}, kubeletPlugin: {nodeSelector: {nvidia.com/dra-kubelet-plugin: "true"}}}`),
		"{dcgmExporter: {enabled: false}, driver: {upgradePolicy: {autoUpgrade: false}}" + noPlugin + "}"},
		expectation{"ubuntu", nvidia("driver: {mode: container}, toolkit: {mode: container}, allocation: dra, dra: {extendedResource: true}, " + gentle), "", ""},
		"Remove the pods that hold a ResourceClaim"},
	"ComputeDomains beside the plugin": {[]string{operatorWith(onHost), "resources: {gpus: {enabled: false}}"},
		expectation{"ubuntu", nvidia(preinstalled + ", dra: {computeDomains: true}"), "", ""}, "may create privileged pods"},
	"ComputeDomains alone": {[]string{"resources: {gpus: {enabled: false}, computeDomains: {enabled: true}}"},
		expectation{"eks-al2023", installed + ", nvidia: {" + preinstalled + ", dra: {computeDomains: true}}", "", ""}, "do not show what hands out"},
	"both the plugin and DRA": {[]string{operatorWith(onHost), "{gpuResourcesEnabledOverride: true, resources: {computeDomains: {enabled: false}}}"},
		expectation{"ubuntu", nvidia(preinstalled) + ", poolLabel: gpuloom.dev/pool, pools: [{name: nvidia-dra, nvidia: {allocation: dra, dra: {extendedResource: true}}}]",
			"", ""}, "must not run both"},
	"NVIDIA's DRA chart without its operator": {[]string{helmRelease("dra-driver-nvidia-gpu",
		"values: {nvidiaDriverRoot: /run/nvidia/driver, resourceApiVersion: resource.k8s.io/v1beta1}")},
		expectation{"ubuntu", existing + ", nvidia: {" + preinstalled + ", allocation: dra, dra: {computeDomains: true}}", "nvidiaDriverRoot", ""}, "Operator's values too"},
	"the operator's own DRA": {[]string{"{" + onHost + `, dcgmExporter: {enabled: false}, gpuCluster: {deployCR: true}, clusterPolicy: {deployCR: false},
		draDriver: {featureGates: {MPSSupport: true}, computeDomains: {enabled: false, controller: {resources: {limits: {cpu: 1}}}}}}`},
		expectation{"ubuntu", nvidia(preinstalled + ", allocation: dra"), "featureGates", "controller"}, "patch for nvidia-dra"},
	"Intel's DRA chart": {[]string{helmRelease("intel-gpu-resource-driver-chart",
		"values: {nfd: {enabled: true}, image: {repository: registry.example.com/intel}, cdi: {dynamicPath: /var/cdi/dynamic}, kubeletPlugin: {nodeSelector: {a: b}}}")},
		expectation{"talos", installed + `, intel: {allocation: dra}, nodeSelector: {a: b}, images: {overrides: [{newName: registry.example.com/intel/intel-gpu-resource-driver,
			name: ghcr.io/intel/intel-resource-drivers-for-kubernetes/intel-gpu-resource-driver}]},
			patches: [{target: {kind: DaemonSet, labelSelector: app.kubernetes.io/name=intel-dra},
			patch: "kind: DaemonSet\nmetadata: {name: any}\nspec: {template: {spec: {volumes: [{name: cdi, hostPath: {path: \"/var/cdi/dynamic\"}}]}}}\n"}]`, "", ""}, "hold these images"},
	"an old chart's own repository": {[]string{helmRelease("intel-gpu-resource-driver", "values: {image: {repository: intel, name: intel-gpu-resource-driver, tag: v0.8.0}}")},
		expectation{"debian", installed + ", intel: {allocation: dra}", "image.repository image.tag", ""}, ""},
	"a repository that may lack the release's tag": {[]string{helmRelease("nvidia-device-plugin", "values: {image: {repository: registry.example.com/plugin}}")},
		expectation{"debian", byChartLabels("debian") + ", nvidia: {" + preinstalled + "}, images: {overrides: [{name: nvcr.io/nvidia/k8s-device-plugin, newName: registry.example.com/plugin}]}", "", ""},
		"hold these images: registry.example.com/plugin:"},
	"Intel's plugin and its DRA chart": {[]string{helmRelease("intel-gpu-resource-driver", ""), "sharedDevNum: 2"},
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}, poolLabel: gpuloom.dev/pool, pools: [{name: intel-dra, intel: {allocation: dra, sharing: {}}}]",
			"", ""}, "must not run both"},
	"AMD's DRA chart, whose keys are mostly NVIDIA's too": {[]string{`{controller: {priorityClassName: a, tolerations: [{key: a}], affinity: {a: b}},
		kubeletPlugin: {kubeletPluginsDirectoryPath: /var/lib/k0s/kubelet/plugins, containers: {plugin: {healthcheckPort: 51515}}}}`},
		expectation{"ubuntu", installed + ", runtime: k0s, amd: {allocation: dra}", "priorityClassName tolerations affinity", ""}, "no controller"},
}

func TestSettings(t *testing.T) {
	for name, s := range settingCases {
		t.Run(name, func(t *testing.T) {
			result := s.check(t, files(s.files...)...)
			if s.says == "" {
				assert.Empty(t, result.Warnings)
			}
			assert.Contains(t, strings.Join(strings.Fields(result.Report()), " "), s.says)
		})
	}
}

func TestKernelsChooseAPrecompiledDriver(t *testing.T) {
	const kernel = "6.4.0-150700.53.90-default"
	options := Options{Kernels: []string{kernel}}
	precompiled := nvidia(`driver: {mode: container, version: "595", kernels: [` + kernel + "]}, toolkit: {mode: preinstalled}, " + gentle)
	expectation{"sles", precompiled, "", ""}.checkWith(t, options, files(operatorWith(forSLES))...)

	mirrored := strings.Replace(forSLES, "registry.suse.com/third-party", "registry.example.com", 1)
	expectation{"sles", precompiled + ", images: {overrides: [{name: registry.suse.com/third-party/nvidia/driver, newName: registry.example.com/nvidia/driver}]}",
		"", ""}.checkWith(t, options, files(operatorWith(mirrored))...)

	unused := expectation{"ubuntu", nvidia(preinstalled), "", ""}.checkWith(t, options, files(operatorWith(onHost))...)
	assert.Contains(t, unused.Report(), "--kernel was not used")

	options = Options{Profile: catalog.Profiles.Get("sles"), Kernels: []string{"5.14.21-default"}}
	refused, err := Import(files(operatorWith(forSLES)), options)
	require.NoError(t, err)
	assert.Contains(t, refused.Notes[0].Why, "no precompiled driver is known")
}

func TestKeysThatAllDRAChartsHaveTellNone(t *testing.T) {
	for _, values := range []string{"kubeletPlugin: {tolerations: [{operator: Exists}]}", "controller: {nodeSelector: {a: b}}"} {
		_, err := Import(files(values), onUbuntu())
		assert.ErrorContains(t, err, "add --chart with dra-driver-nvidia-gpu or", values)
	}
}
