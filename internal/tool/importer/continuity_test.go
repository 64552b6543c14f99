package importer

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render"
)

// These tests are about what an old stack did beside offering GPUs, and what other things in the cluster rely on.

type scrapeRule struct{ TargetLabel string }

type scrapeEndpoint struct {
	Interval                       string
	HonorLabels                    bool
	Relabelings, MetricRelabelings []scrapeRule
}

type exporterObject struct {
	Kind     string
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     struct{ Endpoints []scrapeEndpoint }
}

// renderedKind returns the one object of a kind that an import renders to.
func renderedKind(t *testing.T, kind string, texts ...string) (found exporterObject) {
	t.Helper()
	result, _ := importOn(t, "ubuntu", texts)
	p, err := plan.Parse("", result.Spec)
	require.NoError(t, err)
	manifests, err := render.Manifests(p)
	require.NoError(t, err)
	for _, m := range manifests {
		var object exporterObject
		require.NoError(t, yaml.Unmarshal(m.YAML, &object))
		if object.Kind == kind {
			require.Empty(t, found.Kind, "a second %s", kind)
			found = object
		}
	}
	require.NotEmpty(t, found.Kind, "no %s for %s", kind, texts)
	return found
}

func TestSeriesKeepTheirLabels(t *testing.T) {
	monitored := func(version, settings string) string {
		return operatorAt(version, "dcgmExporter: {serviceMonitor: {enabled: true, "+settings+"}}")[0]
	}
	node, hostname := []scrapeRule{{"node"}}, []scrapeRule{{"Hostname"}}
	for text, want := range map[string]scrapeEndpoint{
		monitored("v26.3.3", ""):                  {Relabelings: node, MetricRelabelings: hostname},
		monitored("v26.7.0", "honorLabels: true"): {HonorLabels: true, Relabelings: node},
		monitored("v26.7.0", "metricRelabelings: [{targetLabel: a}], relabelings: [{targetLabel: b}]"): {
			Relabelings: []scrapeRule{{"node"}, {"b"}}, MetricRelabelings: []scrapeRule{{"a"}}},
		// The user's rule may read Hostname, so it comes second.
		monitored("v25.3.4", "metricRelabelings: [{targetLabel: a}]"): {Relabelings: node, MetricRelabelings: []scrapeRule{{"Hostname"}, {"a"}}},
		object("amd.com/v1alpha1", "DeviceConfig", "d", "spec: {metricsExporter: {enable: true, prometheus: {serviceMonitor: {enable: true}}}}"): {
			HonorLabels: true, Relabelings: node},
		helmRelease("app-template", `values: {controllers: {a: {containers: {a: {image: {repository: nvidia/dcgm-exporter}}}}},
			serviceMonitor: {a: {serviceName: a, endpoints: [{port: http, interval: 7s}]}}}`): {Interval: "7s", Relabelings: node, MetricRelabelings: hostname},
	} {
		assert.Equal(t, []scrapeEndpoint{want}, renderedKind(t, "ServiceMonitor", text).Spec.Endpoints, text)
	}
}

func TestARelabelingIsCarriedWhole(t *testing.T) {
	result, err := Import([]File{readCase(t, "values-operator-k3s-time-slicing.yaml")}, onUbuntu())
	require.NoError(t, err)
	assert.Contains(t, string(result.Spec),
		`- {op: add, path: /spec/endpoints/0/relabelings/-, value: {"sourceLabels":["__meta_kubernetes_pod_node_name"],"targetLabel":"node","replacement":"$1"}}`)
}

func TestASharedGPUHasAsManySeriesAsBefore(t *testing.T) {
	sliced := "devicePlugin: {config: {create: true, name: c, default: a, data: {a: " + shared("timeSlicing", 2) + "}}}"
	for want, exporter := range map[string]string{"false": "", "true": env(splitsSeries + "=true")} {
		result, stack := importOn(t, "ubuntu", operatorAt("v26.7.0", sliced+", dcgmExporter: {"+exporter+"}"))
		assert.Equal(t, want, stack.Env(model.NVIDIAExporter.Name, model.NVIDIAExporter.Name)[splitsSeries])
		assert.Empty(t, result.Notes)
	}
}

func TestAnExporterStaysScraped(t *testing.T) {
	operator := operatorAt("v25.3.4", "")[0]
	assert.Equal(t, "true", renderedKind(t, "Service", operator).Metadata.Annotations["prometheus.io/scrape"])
	result, _ := importOn(t, "ubuntu", []string{operator})
	assert.Contains(t, reportOf(result), "which moves to the namespace gpu-system")

	own := `{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: gpus, labels: {release: prom, app: dcgm}},
		spec: {selector: {matchLabels: {app: nvidia-dcgm-exporter}}, podMetricsEndpoints: [{port: metrics, interval: 9s}]}}`
	monitor := renderedKind(t, "ServiceMonitor", operator, own)
	assert.Equal(t, "prom", monitor.Metadata.Labels["release"])
	assert.Equal(t, "9s", monitor.Spec.Endpoints[0].Interval)
	assert.Empty(t, renderedKind(t, "Service", operator, own).Metadata.Annotations, "it would be scraped twice")
}

func TestFlagsWithNoSettingStillReachTheProgram(t *testing.T) {
	const intel, amd = "/usr/local/bin/intel_gpu_device_plugin", "/root/k8s-device-plugin"
	intelAt := func(version, values string) string {
		return application("chart: intel-device-plugins-gpu, targetRevision: " + version + ", helm: {valuesObject: {" + values + "}}")
	}
	deviceConfig := func(s string) string { return object("amd.com/v1alpha1", "DeviceConfig", "d", "spec: {"+s+"}") }
	asking := object("v1", "Pod", "p", "spec: {containers: [{resources: {limits: {gpu.intel.com/i915_monitoring: 1}}}]}")
	for _, c := range []struct {
		files   []string
		program *model.Component
		command []string
	}{
		{files: []string{intelAt("0.36.0", "")}, program: model.IntelPlugin},
		{[]string{intelAt("0.36.0", "enableMonitoring: true, bypathMode: all")}, model.IntelPlugin, []string{intel, "-enable-monitoring", "-bypath=all"}},
		{[]string{intelAt("0.34.0", "enableMonitoring: true")}, model.IntelPlugin, []string{intel, "-enable-monitoring", "-monitoring-mode=split"}},
		{[]string{intelAt("0.36.0", ""), asking}, model.IntelPlugin, []string{intel, "-enable-monitoring", "-monitoring-mode=split"}},
		{[]string{daemonSetWith("containers: [{image: intel/intel-gpu-plugin, args: [-enable-monitoring, -health-management]}]")},
			model.IntelPlugin, []string{intel, "-enable-monitoring"}},
		{[]string{deviceConfig("")}, model.AMDPlugin, []string{amd, "-pulse=30"}},
		{[]string{daemonSetWith("containers: [{image: 'intel/intel-gpu-plugin:0.32.0', args: [-enable-monitoring]}]")},
			model.IntelPlugin, []string{intel, "-enable-monitoring", "-monitoring-mode=split"}},
		{[]string{object("deviceplugin.intel.com/v1", "GpuDevicePlugin", "a", "spec: {image: 'intel/intel-gpu-plugin:0.32.0', enableMonitoring: true}")},
			model.IntelPlugin, []string{intel, "-enable-monitoring", "-monitoring-mode=split"}},
		{[]string{helmRelease("gpu-operator-charts", ""), deviceConfig("metricsExporter: {enable: true}")}, model.AMDPlugin, []string{amd, "-pulse=30"}},
		{[]string{deviceConfig("devicePlugin: {nodeLabellerArguments: [firmware]}")}, model.AMDLabeller, []string{"/root/k8s-node-labeller", "-driver-version", "-firmware"}},
	} {
		_, stack := importOn(t, "ubuntu", c.files)
		assert.Equal(t, c.command, stack.Container(c.program.Name, c.program.Name).Command, c.files)
	}
}

func TestAMDsPluginStillHearsOfFaultyGPUs(t *testing.T) {
	const socket = "/var/lib/amd-metrics-exporter"
	_, stack := importOn(t, "ubuntu", []string{helmRelease("gpu-operator-charts", "")})
	for _, name := range []string{model.AMDPlugin.Name, model.AMDExporter.Name} {
		assert.Equal(t, socket, stack.HostPaths(name, name)[socket], name)
	}
}

func TestIntelsPluginStillHearsOfFaultyGPUs(t *testing.T) {
	const name, image = "intel-device-plugin", "docker.io/intel/intel-gpu-levelzero:0.36.0"
	result, stack := importOn(t, "ubuntu", []string{daemonSetWith("containers: [{name: z, image: '" + image + "'}, " +
		"{name: p, image: intel/intel-gpu-plugin, args: [-health-management, -temp-limit=90]}]")})
	assert.Empty(t, result.Notes)
	plugin, sidecar := stack.Container(name, name), stack.Container(name, "level-zero")
	assert.Subset(t, plugin.Command, []string{"-health-management", "-temp-limit=90"})
	assert.Equal(t, image, sidecar.Image)
	assert.Subset(t, plugin.VolumeMounts, sidecar.VolumeMounts)
}

func TestTheCutOverKeepsItsOrder(t *testing.T) {
	result, _ := importOn(t, "eks-bottlerocket", []string{"config: {map: {a: " + shared("timeSlicing", 3) + "}}"})
	assert.Regexp(t, "Uninstall these.*Then replace those nodes", reportOf(result), "the old plugin would start on the new nodes, and take their plugin's socket")
	result, _ = importOn(t, "ubuntu", []string{object("amd.com/v1alpha1", "DeviceConfig", "d", "spec: {driver: {enable: true}}")})
	assert.Regexp(t, "Stop the GPU workloads.*Uninstall these.*Install the amdgpu driver.*kubectl apply", reportOf(result))
	result, _ = importOn(t, "ubuntu", []string{helmRelease("gpu-operator-charts", "values: {deviceConfig: {spec: {testRunner: {enable: true}}}}")})
	assert.Regexp(t, "Save AMD's test runner.*Uninstall these.*kubectl apply.*Apply test-runner.yaml", reportOf(result))
}

func TestTheReportWarnsOfWhatTheFilesCannotShow(t *testing.T) {
	const existingNFD = "nfd: {enabled: false}"
	rule := object("nfd.openshift.io/v1alpha1", "NodeFeatureRule", "r", "spec: {rules: [{labels: {nvidia.com/gpu.present: 'true'}}]}")
	inRelease := func(release, image string) string {
		return object("apps/v1", "DaemonSet", path.Base(image)+", labels: {app.kubernetes.io/instance: "+release+"}", "spec: {template: {spec: {containers: [{image: "+image+"}]}}}")
	}
	gpuCluster := []string{object("nvidia.com/v1alpha1", "GPUCluster", "c", "spec: {dcgm: {enabled: false}}")}
	for _, c := range []struct {
		profile     string
		files       []string
		says, omits string
	}{
		{"rhel", operatorAt("v26.7.0", onHost), "/etc/os-release has the ID rhel", "default_runtime_name"},
		{"generic", operatorAt("v26.7.0", onHost), "", "/etc/os-release"},
		{"flatcar", operatorAt("v26.7.0", onHost), "default_runtime_name", "/etc/os-release"},
		{"eks-al2023", operatorAt("v26.7.0", onHost), "", "default_runtime_name"},
		{"aks", operatorAt("v26.7.0", ""), "apply the spec: - The operator runs a driver container", "Had no effect"},
		{"aks", operatorAt("v26.7.0", ""), "Stop the GPU workloads", "Had no effect"},
		{"talos", operatorAt("v26.7.0", existingNFD), `"nfd.k8s-sigs.io/v1alpha1", "kind": "NodeFeatureRule"`, "openshift"},
		{"openshift", operatorAt("v26.7.0", existingNFD), `"nfd.openshift.io/v1alpha1", "kind": "NodeFeatureRule"`, "k8s-sigs"},
		{"openshift", append(operatorAt("v26.7.0", existingNFD), rule), "Keep these beside the spec: NodeFeatureRule/r", "save this rule"},
		{"talos", []string{helmRelease("dra-driver-nvidia-gpu", "values: {featureGates: {TimeSlicingSettings: true}}")}, "TimeSlicingSettings=true", "featureGates"},
		{"talos", []string{helmRelease("dra-driver-nvidia-gpu", "values: {featureGates: {MPSSupport: true}}")}, "the feature gate MPSSupport on", "FEATURE_GATES"},
		{"talos", []string{inRelease("a", "nvidia/k8s-device-plugin"), inRelease("a", "nfd/node-feature-discovery")}, "mode: install", "cluster's own"},
		{"talos", []string{inRelease("a", "nvidia/k8s-device-plugin"), inRelease("b", "nfd/node-feature-discovery")}, "mode: existing", "goes with it"},
		{"debian", []string{object("nvidia.com/v1alpha1", "NVIDIADriver", "d", "spec: {version: 580.105.08}")}, "The spec has no driver container", "does not have the form"},
		{"ubuntu", operatorAt("v26.7.0", "devicePlugin: {enabled: false}"), "Remove whatever else hands out", "Not understood"},
		{"ubuntu", []string{daemonSetWith("containers: [{image: nvidia/dcgm-exporter}], " + requiring("{key: a, operator: Exists}"))}, followsPlugin, restOfAffinity},
		{"openshift", gpuCluster, "Delete the GPUCluster", "--take-over"},
		{"openshift", gpuCluster, "toolkit:\n      mode: container", "separate DCGM pod"},
		{"ubuntu", append(operatorAt("v26.7.0", ""), helmRelease("intel-device-plugins-gpu", "")), "be pruned: HelmRelease/intel-device-plugins-gpu (dir/b.yaml:1).", "DeviceConfig"},
		{"eks-bottlerocket", []string{"config: {map: {a: " + shared("timeSlicing", 3) + "}}"}, "set replicas = 3, rename-by-default = false", "gpuloom refuses"},
		{"eks-bottlerocket", []string{"config: {map: {a: " + shared("mps", 3) + "}}"}, "The old stack shares GPUs and the spec does not", "set replicas"},
	} {
		result, _ := importOn(t, c.profile, c.files)
		assert.Contains(t, string(result.Spec)+reportOf(result), c.says, c.files)
		assert.NotContains(t, string(result.Spec)+reportOf(result), c.omits, c.files)
	}
}

func TestSharingIsFoundWhereverItIsWritten(t *testing.T) {
	const sliced = "{version: v1, sharing: {timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 6}]}}}"
	for name, texts := range map[string][]string{
		"a mirror's name for the chart": {helmRelease("nvidia-gpu-operator", "values: {devicePlugin: {config: {name: c, default: a}}}"), configMap("c", "a: '"+sliced+"'")},
		"a config in no ConfigMap":      {policyObject("{devicePlugin: {config: {name: c, default: any}}}"), sliced},
		"Ansible's module helm":         {"[{hosts: all, tasks: [{kubernetes.core.helm: {chart_ref: intel/intel-device-plugins-gpu, values: {sharedDevNum: 6}}}]}]"},
		"Ansible's module k8s": {"[{k8s: {state: absent, definition: " + helmRelease("intel-device-plugins-gpu", "") + "}}, {block: [{k8s: {definition: " +
			helmRelease("intel-device-plugins-gpu", "values: {sharedDevNum: 6}") + "}}]}]"},
		"an Application's patch of Intel's manifest": {application(`repoURL: "https://github.com/intel/intel-device-plugins-for-kubernetes.git", path: deployments/gpu_plugin,
			kustomize: {patches: [{target: {kind: DaemonSet}, patch: '[{op: add, path: /spec/template/spec/containers/0/args/-, value: -shared-dev-num=6}]'}]}`)},
	} {
		result, _ := importOn(t, "ubuntu", texts)
		assert.Contains(t, string(result.Spec), "replicas: 6", name)
		assert.NotContains(t, string(result.Spec), "pools:", name)
	}
}

func TestTheGenericDevicePluginIsNoStackToImport(t *testing.T) {
	_, err := Import(files(daemonSetWith("containers: [{image: ghcr.io/squat/generic-device-plugin}]")), onUbuntu())
	assert.ErrorContains(t, err, "The generic device plugin")
}
