package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

// named takes a name and a text for each file.
func named(pairs ...string) (all []File) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, File{pairs[i], []byte(pairs[i+1])})
	}
	return all
}

func daemonSetWith(pod string) string {
	return object("apps/v1", "DaemonSet", "plugin", "spec: {template: {spec: {"+pod+"}}}")
}

func requiring(expressions string) string {
	return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + expressions + "]}]}}}"
}

func nfdWith(sources string) string {
	return helmRelease("node-feature-discovery", "values: {worker: {config: {core: {labelSources: ["+sources+"]}}}}")
}

const (
	byCard       = noNFDMode + ", nvidia: {detect: {card: a}, " + preinstalled + "}"
	nvidiaImage  = "image: nvcr.io/nvidia/k8s-device-plugin"
	nfdRelease   = "HelmRelease/node-feature-discovery"
	sharedByFour = "sharing: {strategy: timeSlicing, replicas: 4}"
)

var sourceCases = map[string]struct {
	files []File
	expectation
	says string
}{
	"an affinity, with no NFD": {files(helmRelease("nvidia-device-plugin", "values: {"+requiring("{key: card, operator: In, values: [a]}")+"}")),
		expectation{"talos", byCard, "", ""}, "Keep whatever sets those labels"},
	"an affinity that a spec cannot say": {files(helmRelease("nvidia-device-plugin", "values: {"+requiring("{key: card, operator: Gt, values: [x]}")+"}")),
		expectation{"eks-al2023", installed + ", " + plain, "matchExpressions.0", ""}, "cannot select nodes in this way"},
	"nodes to avoid": {files(daemonSetWith(requiring("{key: card, operator: NotIn, values: [b]}") + ", containers: [{" + nvidiaImage + "}]")),
		expectation{"talos", installed + ", " + plain + ", profile: talos-imported, profiles: [{name: talos-imported, extends: talos, avoidNodes: {card: [b]}}]", "", ""},
		"must not run two"},
	"an NFD without its system source": {files(nfdWith("pci"), helmRelease("intel-device-plugins-gpu", "")),
		expectation{"talos", existing + ", intel: {}", nfdRelease, ""}, "source `system` is off"},
	"the same, with a label that stays": {files(nfdWith("pci"), helmRelease("intel-device-plugins-gpu", "values: {nodeFeatureRule: false}")),
		expectation{"talos", noNFDMode + `, intel: {detect: {intel.feature.node.kubernetes.io/gpu: "true"}}`, nfdRelease, ""}, ""},
	"an NFD without its PCI source": {files(nfdWith("system"), helmRelease("amd-gpu", "")),
		expectation{"talos", existing + ", amd: {}", nfdRelease, ""}, "none of the PCI labels"},
	"NFD's bare values": {files("{worker: {config: {core: {sources: [all]}}}, image: {repository: example.com/nfd}}", "sharedDevNum: 2"),
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}", "(values)", ""}, "Keep these"},
	"a dependency that is off": {files("{nvidia-device-plugin: {}, gpu-operator: {enabled: false}}"),
		expectation{"eks-al2023", byChartLabels("eks-al2023") + ", " + plain, "", "gpu-operator"}, "switched off"},
	"a Chart.yaml with an alias and a condition": {named("c/Chart.yaml", `{apiVersion: v2, name: gpu-operator, version: 1.0.0, dependencies: [
		{name: nvidia-device-plugin, alias: nvdp}, {name: amd-gpu, condition: amd.on}]}`, "c/values.yaml", "{nvdp: {nodeSelector: {card: a}}, amd: {on: false}}"),
		expectation{"talos", byCard, "", "amd-gpu"}, ""},
	"a helmfile": {named("h/helmfile.yaml", `releases: [{name: a, chart: up/nvidia-device-plugin, values: ["{{ .Environment.Name }}/v.yaml"],
		set: [{name: nodeSelector.card, value: a}]}, {name: b, chart: up/amd-gpu, installed: false}]`, "h/prod/v.yaml", "nodeSelector: {card: b}"),
		expectation{"talos", byCard, "", "card releases.b"}, ""},
	"kustomize's helmCharts": {named("k/kustomization.yaml", `helmCharts: [{name: nvidia-device-plugin, repo: r, valuesFile: v.yaml,
		valuesInline: {nodeSelector: {card: a}}}]`, "k/v.yaml", "nodeSelector: {card: b}", "k/stray.yaml", "a: [b"),
		expectation{"talos", byCard, "(file)?", "card"}, ""},
	"kustomize's patches and generators": {named(
		"k/patch.yaml", daemonSetWith("containers: [{name: p, args: [--config-file, /c/any]}], volumes: [{name: c, configMap: {name: c}}]"),
		"k/kustomization.yaml", `{resources: [ds.yaml], configMapGenerator: [{name: c, files: [any=c.yaml]}], patches: [{path: patch.yaml},
			{target: {kind: DaemonSet}, patch: "[{op: add, path: /spec/template/spec/nodeSelector, value: {card: a}}]"}]}`,
		"k/c.yaml", strings.Trim(shared("timeSlicing", 4), "'"), "k/ds.yaml", daemonSetWith("containers: [{name: p, "+nvidiaImage+"}]")),
		expectation{"talos", noNFDMode + ", nvidia: {detect: {card: a}, " + preinstalled + ", " + sharedByFour + "}", "", ""}, ""},
	"a manifest by URL": {named("kustomization.yaml", "resources: ['https://example.com/deployments/gpu_plugin?ref=v1']"),
		expectation{"talos", installed + ", intel: {}", "", ""}, "downloads nothing"},
	"an app of apps": {files(object("argoproj.io/v1alpha1", "Application", "all", "spec: {source: {path: apps/gpu-operator}}"),
		application("chart: gpu-operator, helm: {valuesObject: {"+bare+"}}")), expectation{"ubuntu", installed + ", " + plain, "path?", ""}, ""},
	"app-template": {files(helmRelease("app-template", `values: {defaultPodOptions: {nodeSelector: {card: a}}, persistence: {sys: {hostPath: /sys}},
		controllers: {p: {containers: {app: {image: {repository: rocm/k8s-device-plugin}, args: [-resource_naming_strategy=mixed, -pulse=2], env: {A: b}},
		other: {image: {repository: busybox}}}}}}`)),
		expectation{"talos", noNFDMode + ", amd: {detect: {card: a}, resourceNaming: mixed}, components: {amd-device-plugin: {" + env("A=b") + "}}", "other", ""}, ""},
	"Intel's DaemonSet": {files(daemonSetWith("containers: [{image: intel/intel-gpu-plugin, args: [-shared-dev-num, '3']}]")),
		expectation{"talos", installed + ", intel: {sharing: {replicas: 3}}", "", ""}, ""},
	"the exporter's chart": {files(helmRelease("nvidia-device-plugin", "values: {nodeSelector: {card: a}}"),
		helmRelease("dcgm-exporter", "values: {image: {repository: nvcr.io/nvidia/k8s/dcgm-exporter}}")),
		expectation{"talos", noNFDMode + ", nvidia: {detect: {card: a}, metrics: {enabled: true, serviceMonitor: {}}, " + preinstalled + "}", "", ""}, "exported_pod"},
	"a DeviceConfig beside its chart": {files(helmRelease("gpu-operator-charts", ""),
		object("amd.com/v1alpha1", "DeviceConfig", "d", "spec: {selector: {card: a}, driver: {version: '6.4'}, metricsExporter: {enable: true}}")),
		expectation{"ubuntu", installed + ", nodeSelector: {card: a}, amd: {metrics: {enabled: true}}", "driver", ""}, "you must install it on each host"},
	"NVIDIADriver objects": {files(policyObject("{driver: {enabled: false, useNvidiaDriverCRD: true}, "+withDriver+"}"),
		object("nvidia.com/v1alpha1", "NVIDIADriver", "train", "spec: {version: 580.95.05, rdma: {enabled: true}, nodeSelector: {fleet: t}}")),
		expectation{"ubuntu", existing + ", " + plain + ", poolLabel: fleet, pools: [{name: train, values: [t], nvidia: {" + gentle +
			`, driver: {mode: container, version: "580.95.05", rdma: true}}}]`, "", ""}, "became a pool"},
	"a GPUCluster": {files(object("nvidia.com/v1alpha1", "GPUCluster", "g", "spec: {draDriver: {}}")),
		expectation{"ubuntu", existing + ", nvidia: {driver: {mode: preinstalled}, toolkit: {mode: container}, allocation: dra}", "", ""}, "does not show the driver"},
	"a mirror": {files("{" + bare + ", node-feature-discovery: {image: {repository: r.example.com/nfd}}}"),
		expectation{"ubuntu", installed + ", " + plain + ", images: {overrides: [{name: registry.k8s.io/nfd/node-feature-discovery, newName: r.example.com/nfd}]}", "", ""},
		"still come from upstream: docker.io/library/busybox"},
	"an umbrella chart around NFD": {named("n/Chart.yaml", "{apiVersion: v2, name: n, dependencies: [{name: node-feature-discovery, alias: labels}]}",
		"n/values.yaml", "labels: {worker: {config: {core: {labelSources: [pci]}}}}", "i.yaml", "sharedDevNum: 2"),
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}", "(values)", ""}, "source `system` is off"},
	"an umbrella chart around app-template": {named("a/Chart.yaml", "{apiVersion: v2, name: a, dependencies: [{name: app-template}]}",
		"a/values.yaml", "{more: 1, app-template: {controllers: {p: {containers: {app: {image: {repository: intel/intel-gpu-plugin}}}}}}}"),
		expectation{"talos", installed + ", intel: {}", "more?", ""}, ""},
	"files that are not understood": {files("gfd: {enabled: true}", "[a, b]", "{% if a %}\nb: c\n", "sharedDevNum: 2"),
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}", "(file)? (file)? (file)?", ""}, "went on without them"},
	"values whose chart a later file tells": {files("gfd: {enabled: true}", "migStrategy: none"), expectation{"talos", installed + ", " + plain, "", ""}, ""},
	"a HelmChartProxy": {files(object("addons.cluster.x-k8s.io/v1alpha1", "HelmChartProxy", "p",
		"spec: {chartName: nvidia-device-plugin, repoURL: r, valuesTemplate: 'nodeSelector: {card: a}'}")), expectation{"talos", byCard, "", ""}, ""},
	"Sveltos": {files(object("config.projectsveltos.io/v1beta1", "ClusterProfile", "p", `spec: {policyRefs: [{name: a}], helmCharts: [
		{chartName: up/nvidia-device-plugin, values: 'nodeSelector: {card: a}'}, {chartName: up/amd-gpu, helmChartAction: Uninstall}]}`)),
		expectation{"talos", byCard, "policyRefs?", "helmCharts.1"}, ""},
	"Crossplane": {files(configMap("c", "v: 'nodeSelector: {card: c}'"), object("helm.crossplane.io/v1beta1", "Release", "r", `spec: {forProvider: {
		chart: {name: nvidia-device-plugin}, valuesFrom: [{configMapKeyRef: {name: c, key: v}}], values: {nodeSelector: {card: b}},
		set: [{name: nodeSelector.card, value: a}]}}`)), expectation{"talos", byCard, "", "card card"}, ""},
	"Fleet": {named("f/fleet.yaml", `{helm: {chart: nvidia-device-plugin, repo: r, valuesFiles: [v.yaml], values: {nodeSelector: {card: b}}},
		targetCustomizations: [{name: a}]}`, "f/v.yaml", "nodeSelector: {card: a}"), expectation{"talos", byCard, "targetCustomizations?", "card"}, ""},
	"a patch that deletes the chart's ClusterPolicy": {named("p/policy.yaml", object("nvidia.com/v1", "ClusterPolicy", "cluster-policy", "spec: {"+bare+"}"),
		"k/kustomization.yaml", `{helmCharts: [{name: gpu-operator, repo: r}], patches: [{patch: "{$patch: delete, kind: ClusterPolicy, metadata: {name: cluster-policy}}"}]}`),
		expectation{"ubuntu", installed + ", " + plain, "helmCharts.gpu-operator", ""}, "makes no ClusterPolicy"},
	"a patch that deletes a base's release": {named("base/kustomization.yaml", "resources: [amd.yaml, intel.yaml]", "base/amd.yaml", helmRelease("amd-gpu", ""),
		"base/intel.yaml", helmRelease("intel-device-plugins-gpu", ""),
		"k/kustomization.yaml", `{resources: [../base], patches: [{patch: "{$patch: delete, kind: HelmRelease, metadata: {name: amd-gpu}}"}]}`),
		expectation{"talos", existing + ", intel: {}", "", "HelmRelease/amd-gpu"}, "deletes it"},
	"a cloud's copy of an image": {files(daemonSetWith("containers: [{name: p, image: mcr.microsoft.com/oss/nvidia/k8s-device-plugin}]")),
		expectation{"aks", noNFDMode + ", " + plain, "p.image", ""}, ""},
}

func TestSources(t *testing.T) {
	for name, c := range sourceCases {
		t.Run(name, func(t *testing.T) { assert.Contains(t, reportOf(c.check(t, c.files...)), c.says) })
	}
}

func TestChartDoesNotMakeAPluginOfTheExporter(t *testing.T) {
	options := onUbuntu()
	options.Chart = "nvidia-device-plugin"
	const values = "{image: {repository: r.example.com/dcgm-exporter}}"
	for _, text := range []string{values, helmRelease("dcgm-exporter", "values: "+values), helmRelease("metrics", "values: "+values)} {
		result, err := Import(files(text), options)
		require.NoError(t, err)
		assert.NotContains(t, stacktest.RenderFile(t, result.Spec).Container("nvidia-device-plugin", "nvidia-device-plugin").Image, "exporter", text)
	}
}

func TestATemplateIsRefusedWithHowToRenderIt(t *testing.T) {
	for text, cure := range map[string]string{
		"releases:\n{{ if .a }}\n- name: a\n{{ end }}\n": "helmfile -e",
		"{{- if .Values.on }}\nkind: DaemonSet\n":        "helm template",
		"{% if a %}\ndriver: {}\n":                       "Jinja",
		"%{ if a }\ndriver: {}\n":                        "templatefile",
	} {
		_, err := Import(files(text), onUbuntu())
		assert.ErrorContains(t, err, cure)
	}
}

func TestNodes(t *testing.T) {
	const (
		withNFD = "feature.node.kubernetes.io/system-os_release.ID: talos, feature.node.kubernetes.io/pci-10de.present: 'true'"
		oneGPU  = "nvidia.com/gpu: '1'"
		served  = "1 of them will have a plugin"
	)
	for _, c := range []struct{ values, labels, offers, mode, says string }{
		{"", "a: b", oneGPU, "install", served},
		{"", withNFD, oneGPU, "existing", served},
		{"", "feature.node.kubernetes.io/pci-10de.present: 'true'", oneGPU, "none", served},
		{"gfd: {enabled: true}, nfd: {enabled: false}", "feature.node.kubernetes.io/pci-10de.present: 'true'", oneGPU, "existing", "system-os_release.ID=talos, and the node has no such label"},
		{requiring("{key: card, operator: Exists}"), "card: any", oneGPU, "none", served},
		{"nodeSelector: {card: a}", "card: b", oneGPU, "none", "On one, nvidia-device-plugin gets no pod"},
		{"", withNFD, "nvidia.com/gpu.shared: '4'", "existing", "no longer offer nvidia.com/gpu.shared"},
		{"", withNFD, "amd.com/gpu: '1'", "existing", "nothing for AMD's GPUs"},
		{"", withNFD, "cpu: '1'", "existing", "nothing was checked"},
	} {
		listed, err := nodes.Read(strings.NewReader("{kind: Node, metadata: {name: one, labels: {kubernetes.io/os: linux, " + c.labels +
			"}}, status: {allocatable: {" + c.offers + "}, nodeInfo: {osImage: Talos (v1.12.6)}}}"))
		require.NoError(t, err)
		result, err := Import(files(helmRelease("nvidia-device-plugin", "values: {"+c.values+"}")),
			Options{Profile: catalog.Profiles.Get("talos"), Nodes: listed, CheckNodes: true})
		require.NoError(t, err)
		assert.Contains(t, string(result.Spec), "mode: "+c.mode, c)
		assert.Contains(t, reportOf(result), c.says, c)
		assert.Equal(t, c.says != served && c.says != "nothing was checked", result.Uncovered, c)
	}
}
