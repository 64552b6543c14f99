package importer

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/encode"
)

// importOn imports for a profile, with a GPU node for each set of labels.
func importOn(t *testing.T, profile string, texts []string, nodeLabels ...string) (*Result, *stacktest.Stack) {
	t.Helper()
	options := Options{Profile: catalog.Profiles.Get(profile)}
	for _, labels := range nodeLabels {
		listed, err := nodes.Read(strings.NewReader(nodeWith("one", labels)))
		require.NoError(t, err)
		options.Nodes = append(options.Nodes, listed...)
	}
	result, err := Import(files(texts...), options)
	require.NoError(t, err)
	return result, stacktest.RenderFile(t, result.Spec)
}

func operatorAt(version, values string) []string {
	return []string{application("chart: gpu-operator, targetRevision: " + version + ", helm: {valuesObject: {" + values + "}}")}
}

func TestEKSLabelsCountOnlyIfTheNodesShowThem(t *testing.T) {
	everywhere := []string{daemonSetWith("containers: [{" + nvidiaImage + "}]")}
	const karpenter = names.KarpenterGPU + ": nvidia"
	for mode, labels := range map[string][][]string{"install": {nil, {karpenter, "a: b"}}, "none": {{karpenter, "nvidia.com/gpu.present: 'true'"}}} {
		for _, nodeLabels := range labels {
			result, _ := importOn(t, "eks-al2023", everywhere, nodeLabels...)
			assert.Contains(t, string(result.Spec), "mode: "+mode, nodeLabels)
		}
	}
}

func TestWhatTheOldStackDidUnaskedIsKeptOrReported(t *testing.T) {
	const asDefault, sharedByVariable = "gives every container NVIDIA's runtime", "config: {map: {a: 'sharing: {timeSlicing: {resources: [{name: gpu, replicas: ${N:=4}}]}}'}}"
	for _, c := range []struct {
		profile     string
		files       []string
		says, omits string
	}{
		{"ubuntu", operatorAt("v26.7.0", toolkitWith("CONTAINERD_SOCKET=/run/k3s/containerd/containerd.sock")), `"ownerReferences": null}}'`, "new RuntimeClass"},
		{"ubuntu", operatorAt("v26.7.0", ""), "new RuntimeClass", asDefault},
		{"ubuntu", operatorAt("v25.3.4", ""), asDefault, "ownerReferences"},
		{"ubuntu", operatorAt("v26.7.0", "cdi: {enabled: false}"), asDefault, "ownerReferences"},
		{"ubuntu", operatorAt("v25.3.4", toolkitWith("CONTAINERD_SET_AS_DEFAULT=false")), "", asDefault},
		{"openshift", operatorAt("v1.8.1", ""), "serviceMonitor: {}", "has no ServiceMonitor"},
		{"openshift", operatorAt("v24.3.0", "platform: {openshift: true}"), "", "platform.openshift"},
		{"openshift", operatorAt("v24.3.0", ""), "", "serviceMonitor:"},
		{"talos", []string{helmRelease("intel-gpu-resource-driver", "")}, "gpu-vfio.intel.com", "Not understood"},
		{"talos", []string{application("chart: intel-gpu-resource-driver, targetRevision: 0.10.1")}, "", "vfio"},
		{"ubuntu", append(operatorAt("v26.7.0", "driver: {repoConfig: {configMapName: repos}}"), configMap("repos", "a: b")), "The spec names it", "Not understood"},
		{"ubuntu", append(operatorAt("v26.7.0", "driver: {licensingConfig: {configMapName: lic}}"), configMap("lic", "a: b")), "is named at driver.licensingConfig.configMapName", "No setting that"},
		{"ubuntu", []string{"migStrategy: none", configMap("slices", "any: "+shared("timeSlicing", 4))}, "write its name as config.name", "replicas: 4"},
		{"ubuntu", []string{sharedByVariable}, "replicas: 4", "placeholder"},
		{"ubuntu", []string{"sharedDevNum: ${N:=4}"}, "these variables: N.", "placeholder"},
		{"ubuntu", []string{"sharedDevNum: ${N:=4}", configMap("settings", "N: '2'")}, "placeholder", "replicas: 4"},
		{"ubuntu", operatorAt("v26.7.0", "driver: {upgradePolicy: {gpuPodDeletion: {force: '${F:=true}'}}}"), "could not be read", "evictUnmanaged: true"},
		{"generic", operatorAt("v26.7.0", "toolkit: {installDir: /opt/nvidia}"), "toolkitDir: /opt/nvidia", "toolkit.installDir"},
		{"generic", operatorAt("v26.7.0", ""), "will offer no GPU", "toolkitDir"},
	} {
		result, _ := importOn(t, c.profile, c.files)
		assert.Contains(t, string(result.Spec)+reportOf(result), c.says, c.files)
		assert.NotContains(t, string(result.Spec)+reportOf(result), c.omits, c.files)
	}
}

func TestCDIOnTheHostsToolkitIsKept(t *testing.T) {
	for _, c := range []struct {
		files    []string
		strategy string
	}{
		{operatorAt("v26.3.3", onHost), "cdi-annotations,cdi-cri"},
		{operatorAt("v25.3.4", onHost), "envvar"},
		{operatorAt("v26.3.3", onHost+", hostPaths: {driverInstallDir: /opt/driver}"), "envvar"},
		{operatorAt("v26.3.3", onHost+", cdi: {enabled: false}"), "envvar"},
		{operatorAt("v26.3.3", onHost+", devicePlugin: {"+env(listStrategy+"=envvar")+"}"), "envvar"},
		{[]string{"deviceListStrategy: cdi-cri"}, "cdi-cri"},
	} {
		result, stack := importOn(t, "talos", c.files)
		plugin, byCDI := model.NVIDIAPlugin.Name, c.strategy != "envvar"
		assert.Equal(t, c.strategy, stack.Env(plugin, plugin)[listStrategy], c.files)
		assert.Equal(t, byCDI, stack.HostPaths(plugin, plugin)["/var/run/cdi"] != "", c.files)
		assert.Equal(t, byCDI, !strings.Contains(reportOf(result), "must set `runtimeClassName"), c.files)
	}
}

const gpuNode = names.OSID + "=ubuntu nvidia.com/gpu.present=true"

func TestTheNodesLabelStillChoosesItsMIGLayout(t *testing.T) {
	const (
		mixed    = onHost + ", mig: {strategy: mixed}"
		halves   = "halves: [{devices: all, mig-enabled: true, mig-devices: {3g.20gb: 2}}]"
		stock    = "{strategy: mixed, layout: from-label}"
		ofHalves = "{strategy: mixed, layouts: [{name: halves, devices: [{profiles: {3g.20gb: 2}}]}]}"
	)
	own := func(layouts string) string {
		return mixed + ", migManager: {config: {create: true, name: m, data: {config.yaml: 'mig-configs: {" + layouts + "}'}}}"
	}
	filtered := func(filter, profile string) string {
		return "{device-filter: " + filter + ", devices: all, mig-enabled: true, mig-devices: {" + profile + ": 2}}"
	}
	for _, c := range []struct {
		values    string
		nodes     []string
		mig, says string
	}{
		{onHost, nil, "{strategy: single}", "add `layout: from-label`"},
		{onHost, []string{names.MIGLayout + ": all-disabled"}, "{strategy: single}", "add `layout: from-label`"},
		{onHost, []string{names.MIGLayout + ": all-1g.10gb", "a: b"}, "{strategy: single, layout: from-label}", "chooses each node's layout"},
		{mixed, nil, stock, "chooses each node's layout"},
		{mixed, []string{names.MIGLayout + ": mine"}, stock, "lacks these MIG layouts: mine on"},
		{mixed + ", migManager: {enabled: false}", nil, "{strategy: mixed}", ""},
		{mixed + ", migManager: {config: {name: elsewhere}}", nil, "{strategy: mixed}", "do not show your MIG layouts"},
		{own(halves + ", all-disabled: [{devices: all, mig-enabled: false}]"), nil, ofHalves, "migManager.config.data became"},
		{own(halves) + ", devicePlugin: {config: {create: true, name: c, data: {a: 'version: v1'}}}", nil, ofHalves, ""},
		{own(halves + ", bare: [{devices: all, mig-enabled: true}]"), nil, ofHalves, "nodes may have them: bare."},
		{own(halves + ", split: [{devices: all, mig-enabled: true, mig-devices: {1c.3g.20gb: 1}}]"), nil, ofHalves, "not a MIG profile that the plugin can offer"},
		{own(halves + ", board: [" + filtered(`"0x20B010DE:0x134F10DE"`, "3g.20gb") + "]"), nil, ofHalves, "only by their PCI device IDs"},
		{own("a: [" + filtered("0x20B010DE", "3g.20gb") + ", " + filtered(`["0x20B210DE", "0x233010DE"]`, "3g.40gb") + "]"), nil, `{strategy: mixed, layouts: [
			{name: a, deviceIDs: ["0x20b0"], devices: [{profiles: {3g.20gb: 2}}]}, {name: a, deviceIDs: ["0x20b2", "0x2330"], devices: [{profiles: {3g.40gb: 2}}]}]}`, ""},
	} {
		result, stack := importOn(t, "ubuntu", operatorAt("v25.3.4", c.values), c.nodes...)
		var imported spec.GPUStack
		require.NoError(t, yaml.Unmarshal(result.Spec, &imported))
		assert.YAMLEq(t, c.mig, encode.Config(imported.Spec.NVIDIA.MIG), c.values)
		assert.Contains(t, reportOf(result), c.says, c.values)
		managed := slices.Contains(stack.On(stacktest.Node(gpuNode, names.MIGLayout+"=all-disabled "+configLabel+"=a")), model.NVIDIAMIGManager.Name)
		assert.Equal(t, strings.Contains(c.mig, "layout"), managed, c.values)
	}
}

func TestAnAffinityThatNoSettingSaysBecomesAPatch(t *testing.T) {
	for _, expression := range []string{"{key: card, operator: Exists}", "{key: card, operator: Gt, values: ['1']}"} {
		result, stack := importOn(t, "ubuntu", []string{helmRelease("nvidia-device-plugin", "values: {gfd: {enabled: true}, nfd: {enabled: false}, "+requiring(expression)+"}")})
		assert.Empty(t, result.Notes)
		for _, found := range []string{"nvidia.com/gpu.present", names.PCILabel("0302", "10de")} {
			labels := names.OSID + "=ubuntu " + found + "=true"
			assert.Contains(t, stack.On(stacktest.Node(labels, "card=2")), model.NVIDIAPlugin.Name)
			assert.Empty(t, stack.On(stacktest.Node(labels)))
		}
	}
}

func TestComputeDomainsStayOnThePluginsNodesBesideASpareDRAPool(t *testing.T) {
	_, stack := importOn(t, "ubuntu", append(operatorAt("v25.3.4", onHost), helmRelease("dra-driver-nvidia-gpu", "")))
	on := func(labels string) string { return strings.Join(stack.On(stacktest.Node(gpuNode, labels)), " ") }
	for labels, want := range map[string]string{"": model.NVIDIAPlugin.Name, "gpuloom.dev/pool=nvidia-dra": model.NVIDIADRA.Name} {
		assert.Contains(t, on(labels), want)
		assert.Contains(t, on(labels), model.NVIDIADomainPlugin.Name)
	}
	assert.NotContains(t, on("gpuloom.dev/pool=nvidia-dra"), model.NVIDIAPlugin.Name)
}

func TestTheWayToTheAPIServerIsKept(t *testing.T) {
	result, stack := importOn(t, "ubuntu", operatorAt("v26.7.0", "node-feature-discovery: {worker: {hostNetwork: true, dnsPolicy: Default}}, "+
		"driver: {manager: {"+env("KUBERNETES_SERVICE_HOST=192.0.2.1")+"}}"))
	assert.Empty(t, result.Notes)
	assert.True(t, stack.Pod("nfd-worker").HostNetwork)
	assert.Equal(t, corev1.DNSDefault, stack.Pod("nfd-worker").DNSPolicy)
	for _, container := range []string{"prepare-node", names.DriverManager} {
		var hosts []string
		for _, d := range stack.DaemonSets {
			if strings.HasPrefix(d.Name, model.NVIDIADriver.Name) {
				hosts = append(hosts, stack.Env(d.Name, container)["KUBERNETES_SERVICE_HOST"])
			}
		}
		assert.Equal(t, []string{"192.0.2.1", "192.0.2.1"}, hosts)
	}
}

func TestALabelThatTheSpecNeedsGetsARule(t *testing.T) {
	result, _ := importOn(t, "talos", []string{nfdWith("system"), helmRelease("intel-device-plugins-gpu", "")})
	_, rule, _ := strings.Cut(result.Report(), `{"apiVersion"`)
	var read struct {
		Spec struct {
			Rules []struct{ Labels map[string]string }
		}
	}
	require.NoError(t, json.NewDecoder(strings.NewReader(`{"apiVersion"`+rule)).Decode(&read))
	assert.Equal(t, map[string]string{model.Intel.Present: "true"}, read.Spec.Rules[0].Labels)
}
