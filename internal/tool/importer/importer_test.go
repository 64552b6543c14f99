package importer

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

func files(texts ...string) []File {
	var all []File
	for i, text := range texts {
		all = append(all, File{fmt.Sprintf("dir/%c.yaml", 'a'+i), []byte(text)})
	}
	return all
}

func object(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}", apiVersion, kind, name, rest)
}

func helmRelease(chart, rest string) string {
	return object("helm.toolkit.fluxcd.io/v2", "HelmRelease", chart, "spec: {chart: {spec: {chart: "+chart+"}}, "+rest+"}")
}

func application(source string) string {
	return object("argoproj.io/v1alpha1", "Application", "gpu", "spec: {source: {"+source+"}}")
}

func configMap(name, data string) string { return object("v1", "ConfigMap", name, "data: {"+data+"}") }

func shared(strategy string, replicas int) string {
	return fmt.Sprintf("'{version: v1, sharing: {%s: {resources: [{name: nvidia.com/gpu, replicas: %d}]}}}'", strategy, replicas)
}

const (
	// bare leaves the operator only its plugin, and withDriver its driver too.
	withDriver = "toolkit: {enabled: false}, mig: {strategy: none}, dcgmExporter: {enabled: false}"
	bare       = "driver: {enabled: false}, " + withDriver
	plain      = "nvidia: {" + preinstalled + "}"
)

var scenarios = map[string]struct {
	files []string
	expectation
}{
	"what the profile cannot do": {
		[]string{"{driver: {version: 580.178.04}, gds: {enabled: true}, toolkit: {env: [{name: CONTAINERD_SOCKET, value: /run/k3s/c.sock}]}}"},
		expectation{"talos", installed + ", nvidia: {" + preinstalled + ", mig: {strategy: single}, metrics: {enabled: true}}",
			"driver.enabled driver.version gds.enabled toolkit.enabled toolkit.env", ""}},
	"what gpuloom refuses": {
		[]string{"{migStrategy: mixed, config: {map: {a: " + shared("mps", 4) + "}}}"},
		expectation{"ubuntu", byChartLabels("ubuntu") + ", nvidia: {" + preinstalled + ", mig: {strategy: mixed}}", "config.map.a", ""}},
	"outside plugin config, with no default": {
		[]string{"{" + bare + ", devicePlugin: {config: {name: slices}}}", configMap("slices", "Tesla_T4: "+shared("timeSlicing", 4)), configMap("other", "")},
		expectation{"ubuntu", installed + ", " + plain + `, poolLabel: nvidia.com/device-plugin.config,
			pools: [{name: tesla-t4, values: [Tesla_T4], nvidia: {sharing: {strategy: timeSlicing, replicas: 4}}}]`, "ConfigMap/other?", ""}},
	"a config's MIG strategy is not inherited": {
		[]string{"config: {default: a, map: {a: 'flags: {migStrategy: mixed}', b: " + shared("mps", 2) + "}}"},
		expectation{"ubuntu", byChartLabels("ubuntu") + ", nvidia: {" + preinstalled + `, mig: {strategy: mixed}}, poolLabel: nvidia.com/device-plugin.config,
			pools: [{name: b, nvidia: {mig: {}, sharing: {strategy: mps, replicas: 2}}}],
			patches: [{target: {kind: DaemonSet, labelSelector: app.kubernetes.io/name=nvidia-mps},
			patch: "- {op: add, path: /spec/updateStrategy/rollingUpdate, value: {maxUnavailable: 1}}\n"}]`, "", ""}},
	"unlike replicas": {
		[]string{"config: {map: {a: 'sharing: {timeSlicing: {resources: [{name: mig-1g, replicas: 2}, {name: gpu, replicas: 5, rename: x}]}}'}}"},
		expectation{"ubuntu", byChartLabels("ubuntu") + ", nvidia: {" + preinstalled + ", sharing: {strategy: timeSlicing, replicas: 5}}", "resources.mig-1g", "gpu.rename"}},
	"outside metrics and MIG": {
		[]string{"{driver: {enabled: no}, toolkit: {enabled: off}, dcgmExporter: {config: {name: csv}}, migManager: {config: {name: mig}}}",
			configMap("csv", `dcgm-metrics.csv: "DCGM_FI_DEV_GPU_TEMP, gauge, Heat.\n"`), configMap("mig", "config.yaml: 'mig-configs: {}'")},
		expectation{"ubuntu", installed + ", nvidia: {" + preinstalled +
			`, mig: {strategy: single}, metrics: {enabled: true, counters: "DCGM_FI_DEV_GPU_TEMP, gauge, Heat.\n"}}`, "ConfigMap/mig.data", ""}},
	"driver settings": {
		[]string{"{" + withDriver + `, driver: {rdma: {enabled: true, useHostMofed: true}, certConfig: {name: ca}, imagePullSecrets: [pull],
			kernelModuleConfig: {name: modules}, upgradePolicy: {gpuPodDeletion: {force: true}}, enable: false,
			env: [{name: HTTP_PROXY, value: "http://p:3128"}, {name: http_proxy, value: "http://p:3128"}, {name: NO_PROXY, value: .local}]}}`,
			configMap("modules", `nvidia.conf: "NVreg_A=1\nNVreg_B=0\n"`)},
		expectation{"ubuntu", installed + `, images: {pullSecrets: [pull]}, nvidia: {toolkit: {mode: preinstalled},
			update: {strategy: OnDelete, evictTimeout: 5m, evictEmptyDir: false, evictUnmanaged: true}, driver: {mode: container, rdma: true, hostMOFED: true,
			parameters: {nvidia: [NVreg_A=1, NVreg_B=0]}, build: {caConfigMap: ca, proxy: {http: "http://p:3128", noProxy: .local}}}}`, "", "driver.enable"}},
	"DRA": {
		[]string{"{driver: {enabled: false}, toolkit: {enabled: false}, dcgmExporter: {enabled: false}, gpuCluster: {deployCR: true}}"},
		expectation{"ubuntu", installed + ", nvidia: {" + preinstalled + ", allocation: dra, dra: {computeDomains: true}}", "", ""}},
	"valuesFrom, under values and targetPath": {
		[]string{helmRelease("intel-device-plugins-gpu", `values: {allocationPolicy: packed, allowIDs: "0x1111"}, valuesFrom: [{kind: Secret, name: s},
			{kind: ConfigMap, name: c, valuesKey: ids, targetPath: allowIDs}, {kind: ConfigMap, name: gone}]`),
			object("v1", "Secret", "s", "data: {values.yaml: "+base64.StdEncoding.EncodeToString([]byte("{sharedDevNum: 3, allocationPolicy: balanced}"))+"}"),
			configMap("c", "ids: '0x56a6,0x56a5'")},
		expectation{"talos", existing + `, intel: {sharing: {replicas: 3, policy: packed}, devices: {allow: ["0x56a6", "0x56a5"]}}`,
			"valuesFrom.gone", "allocationPolicy allowIDs"}},
	"the file of a configMapGenerator": {
		[]string{helmRelease("intel-device-plugins-gpu", "valuesFrom: [{kind: ConfigMap, name: generated}]"), "sharedDevNum: 2"},
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}", "", ""}},
	"valueFiles in the Application's order": {
		[]string{"sharedDevNum: 2", "sharedDevNum: 7", application("chart: intel-device-plugins-gpu, helm: {valueFiles: [$v/dir/b.yaml, a.yaml]}")},
		expectation{"talos", existing + ", intel: {sharing: {replicas: 2}}", "", "sharedDevNum"}},
	"an umbrella chart, and an escaped parameter": {
		[]string{application(`path: apps/gpu, helm: {valuesObject: {nvidia-device-plugin: {gfd: {enabled: true}}, other: 1},
			parameters: [{name: 'nvidia-device-plugin.nodeSelector.example\.com/gpu', value: "true"}]}`)},
		expectation{"talos", installed + `, nodeSelector: {example.com/gpu: "true"}, ` + plain, "other?", ""}},
	"a HelmChart's set and config": {
		[]string{object("helm.cattle.io/v1", "HelmChart", "g", "spec: {chart: 'https://example.com/nvidia-device-plugin-0.20.0.tgz', set: {nfd.enabled: 'true'}}"),
			object("helm.cattle.io/v1", "HelmChartConfig", "g", "spec: {valuesContent: 'migStrategy: single'}")},
		expectation{"ubuntu", installed + ", runtime: k3s, nvidia: {" + preinstalled + ", mig: {strategy: single}}", "", ""}},
	"three vendors, whose selectors stay their own": {
		[]string{helmRelease("nvidia-device-plugin", "values: {gfd: {enabled: true}, nodeSelector: {a: b}}"),
			"{sharedDevNum: 1, nodeSelector: {c: d}}", helmRelease("amd-gpu", ""), helmRelease("cert-manager", "values: {x: 1}")},
		expectation{"talos", installed + `, amd: {}, intel: {detect: {c: d, intel.feature.node.kubernetes.io/gpu: "true"}},
			nvidia: {detect: {a: b, nvidia.com/gpu.present: "true"}, ` + preinstalled + "}", "HelmRelease/cert-manager?", ""}},
	"anchors, merges and templates": {
		[]string{"off: &off {enabled: false}\ndriver: *off\ntoolkit: {<<: *off}\ndcgmExporter: {<<: [*off]}\nmig:\n  strategy: {{ .mig }}\n"},
		expectation{"ubuntu", installed + ", nvidia: {" + preinstalled + ", mig: {strategy: single}}", "mig.strategy off?", ""}},
	"kubectl's list": {
		[]string{"{apiVersion: v1, kind: List, items: [" + object("nvidia.com/v1", "ClusterPolicy", "p", "spec: {"+bare+"}") + ", " +
			object("kyverno.io/v1", "ClusterPolicy", "k", "spec: {}") + "]}"},
		expectation{"rhel", existing + ", " + plain, "ClusterPolicy/k?", ""}},
	"an overlay's patch": {
		[]string{helmRelease("intel-device-plugins-gpu", "values: {sharedDevNum: 4}"),
			object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "intel-device-plugins-gpu", "spec: {values: {allocationPolicy: packed}}")},
		expectation{"talos", existing + ", intel: {sharing: {replicas: 4, policy: packed}}", "", ""}},
}

func TestScenarios(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { s.check(t, files(s.files...)...) })
	}
}

func onUbuntu() Options { return Options{Profile: catalog.Profiles.Get("ubuntu")} }

func TestNoCredentialIsPrinted(t *testing.T) {
	for _, text := range []string{
		`driver: {env: [{name: HTTPS_PROXY, value: "http://me:hunter2@p:3128"}, {name: http_proxy, value: "http://hunter2@p"}, {name: TOKEN, value: hunter2}]}`,
		`driver: {repository: "me:hunter2@registry.example.com", licensingConfig: {token: hunter2}}`,
		`driver: {repository: "https://hunter2@registry.example.com"}`,
		`{driver: {}, password: hunter2, extraObjects: [{kind: Secret, stringData: {a: hunter2}}]}`,
		application("chart: gpu-operator, helm: {values: 'a: *hunter2', parameters: [{name: token, value: hunter2}, {name: token, value: hunter2x}]}"),
		"password: *hunter2",
	} {
		result, err := Import(files(text), onUbuntu())
		if err != nil {
			assert.NotContains(t, err.Error(), "hunter2")
			continue
		}
		assert.NotContains(t, string(result.Spec)+result.Report(), "hunter2", text)
		assert.NotEmpty(t, result.Notes, text)
	}
}

func TestReportPointsToTheLineAndTheCure(t *testing.T) {
	for name, wants := range map[string][]string{
		"argocd-values-eks-mig-repeated-keys.yaml": {
			"daemonsets (argocd-values-eks-mig-repeated-keys.yaml:21) The key is repeated at line 55",
			"The layouts in migManager.config.data became"},
		"argocd-parameters-over-values-object.yaml": {"It belongs at daemonsets.tolerations", "Stop the GPU workloads"},
	} {
		result, err := Import([]File{readCase(t, name)}, onUbuntu())
		require.NoError(t, err)
		report := strings.Join(strings.Fields(result.Report()), " ")
		for _, want := range wants {
			assert.Contains(t, report, want)
		}
		assert.Regexp(t, "Cut-over order.*Delete the ClusterPolicy.*Wait until the old pods are gone.*kubectl apply", report)
	}
}

func TestChartSettlesWhatTheKeysDoNot(t *testing.T) {
	options := onUbuntu()
	options.Chart = "nvidia-device-plugin"
	for _, text := range []string{"gfd: {enabled: true}", "# All defaults.\n"} {
		result, err := Import(files(text), options)
		require.NoError(t, err)
		assert.NotContains(t, string(result.Spec), "container")
	}
}

func TestAChartBesideTheGPUsIsNotTakenForOne(t *testing.T) {
	for _, chart := range []string{"intel-device-plugins-operator", "node-feature-discovery"} {
		release := object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "other",
			"spec: {chartRef: {kind: OCIRepository, name: "+chart+"}, values: {resources: {limits: {memory: 100Mi}}}}")
		_, err := Import(files(release), onUbuntu())
		assert.ErrorContains(t, err, "found nothing to import", chart)
	}
}

func TestGFDsOldImageDoesNotBecomeThePlugins(t *testing.T) {
	options := onUbuntu()
	options.Chart = "gpu-operator"
	result, err := Import(files("gfd: {repository: nvcr.io/nvidia, image: gpu-feature-discovery, version: v0.8.2}"), options)
	require.NoError(t, err)
	assert.NotContains(t, string(result.Spec), "overrides")
}

func TestValuesAsPeopleSaveThem(t *testing.T) {
	options := onUbuntu()
	options.Chart = "gpu-operator"
	for saved, clean := range map[string]string{
		"toolkit: {enabled: false}\n---\n\ufeffdriver: {enabled: false}\n": "toolkit: {enabled: false}\n---\ndriver: {enabled: false}\n",
		"{note: USER-SUPPLIED VALUES:x, driver: {enabled: false}}":         "driver: {enabled: false}",
		"USER-SUPPLIED VALUES:\nnull\n":                                    "\n{}\n",
	} {
		got, err := Import(files(saved), options)
		require.NoError(t, err, saved)
		want, err := Import(files(clean), options)
		require.NoError(t, err)
		assert.Equal(t, string(want.Spec), string(got.Spec))
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c]\ne: [*d,*d,*d,*d]\n"
	var unknown strings.Builder
	for i := range 11_000 {
		fmt.Fprintf(&unknown, "key%d: 1\n", i)
	}
	for _, c := range []struct{ text, want string }{
		{"", "found nothing to import"},
		{helmRelease("cert-manager", ""), "HelmRelease/cert-manager: Its chart is none of"},
		{object("apps/v1", "DaemonSet", "nvidia-device-plugin-daemonset", ""), "It runs no device plugin"},
		{"gfd: {enabled: true}", "add --chart with gpu-operator or nvidia-device-plugin"},
		{"NAME READY\ngpu 1/1\n", "a.yaml:1: not a YAML mapping"},
		{"driver:\n\tenabled: false", "a.yaml:2: not valid YAML"},
		{strings.Repeat("#", 1<<20+1), "limit of 1 MiB"},
		{"driver: &a {b: *a}", "aliases"},
		{strings.Repeat(bomb+"---\n", 30), "past the limits"},
		{strings.Repeat("driver: {}\n---\n", 1001), "past the limits"},
		{application("chart: gpu-operator, helm: {parameters: [" + strings.Repeat("{name: 'a[99][99][99]'},", 5000) + "]}"), "past the limits"},
		{"gpu-operator: {}\n" + unknown.String(), "past the limits"},
	} {
		_, err := Import(files(c.text), onUbuntu())
		require.Error(t, err, c.want)
		assert.Contains(t, strings.Join(strings.Fields(err.Error()), " "), c.want)
	}
}
