package generator_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

func planOf(t *testing.T, body string) *plan.Plan {
	t.Helper()
	p, err := plan.Parse("gpuloom.yaml", Spec(body))
	require.NoError(t, err)
	return p
}

func TestADRADriverTakesThePlaceOfItsVendorsPlugin(t *testing.T) {
	for _, vendor := range model.Vendors {
		t.Run(vendor.Name, func(t *testing.T) {
			v := vendor.Name
			body := "profile: generic, " + v + ": {}, pools: [{name: next, " + v + ": {allocation: dra}}]"
			stack := Render(t, body)
			plugin, dra := v+"-device-plugin", v+"-dra-next"

			old, next := stack.On(Node(allGPUs)), stack.On(Node(allGPUs, "gpuloom.dev/pool=next"))
			assert.Subset(t, old, []string{plugin, v + "-validator"})
			assert.NotContains(t, old, dra)
			assert.Subset(t, next, []string{dra, v + "-validator-next"})
			assert.NotContains(t, next, plugin)
			assert.Equal(t, []string{"nfd-worker"}, stack.On(Node("gpuloom.dev/pool=next")))
			assert.Equal(t, stack.Pod(plugin).Affinity.PodAntiAffinity, stack.Pod(dra).Affinity.PodAntiAffinity, "a node that moves must not have both")

			class := Get[resourcev1.DeviceClass](stack, "DeviceClass", "gpu."+v+".com")
			assert.Contains(t, class.Spec.Selectors[0].CEL.Expression, "device.driver == 'gpu."+v+".com'")
			assert.Nil(t, class.Spec.ExtendedResourceName)
			assert.Empty(t, Render(t, "profile: generic, "+v+": {}").Names("DeviceClass"))

			offer := planOf(t, body).Pools[1].Offer(vendor)
			assert.Equal(t, v+"-dra", offer.Plugin.Name)
			assert.Equal(t, class.Name, offer.DeviceClass)
			assert.Empty(t, offer.Resources)
		})
	}
}

// The kubelet finds a driver in its own registry, and then dials the path that the driver names.
func TestDRADriversFollowTheKubeletsRoot(t *testing.T) {
	const usual, moved = "/var/lib/kubelet", "/var/lib/k0s/kubelet"
	stack := Render(t, "profile: generic, nvidia: {allocation: dra}, intel: {allocation: dra}, amd: {allocation: dra}, pools: [{name: k0s, runtime: k0s}]")
	for suffix, root := range map[string]string{"": usual, "-k0s": moved} {
		for _, v := range []string{"nvidia", "amd"} {
			env, paths := stack.Env(v+"-dra"+suffix, v+"-dra"), stack.HostPaths(v+"-dra"+suffix, v+"-dra")
			assert.Equal(t, root+"/plugins_registry", paths[env["KUBELET_REGISTRAR_DIRECTORY_PATH"]])
			assert.Equal(t, root+"/plugins", env["KUBELET_PLUGINS_DIRECTORY_PATH"])
			assert.Equal(t, root+"/plugins", paths[root+"/plugins"])
			assert.Equal(t, regexp.QuoteMeta(root+"/plugins/gpu."+v+".com/dra.sock"), stack.Env(v+"-validator"+suffix, v+"-validator")["PLUGIN_SOCKET"])
		}
		// Intel's has both paths built in.
		assert.Subset(t, stack.HostPaths("intel-dra"+suffix, "intel-dra"), map[string]string{
			usual + "/plugins_registry": root + "/plugins_registry", usual + "/plugins": usual + "/plugins",
		})
	}
	assert.Contains(t, stack.On(Node(allGPUs, "gpuloom.dev/pool=k0s")), "intel-validator")
	assert.Equal(t, regexp.QuoteMeta(usual+"/plugins/gpu.intel.com/dra.sock"), stack.Env("intel-validator", "intel-validator")["PLUGIN_SOCKET"])
}

func TestDRADriversWriteNothingUnderEtc(t *testing.T) {
	stack := Render(t, "profile: talos, nvidia: {allocation: dra, dra: {computeDomains: true}}, intel: {allocation: dra}, amd: {allocation: dra}")
	for _, name := range []string{"nvidia-dra", "nvidia-compute-domain-plugin", "intel-dra", "amd-dra"} {
		paths := stack.HostPaths(name, name)
		assert.Equal(t, "/var/run/cdi", paths[stack.Env(name, name)["CDI_ROOT"]], name)
		for _, path := range paths {
			assert.False(t, strings.HasPrefix(path, "/etc"), "%s mounts %s, which is read-only on Talos", name, path)
		}
	}
}

func TestIntelsDRADriverLeavesPassedThroughGPUsAlone(t *testing.T) {
	stack := Example(t, "intel-dra")
	assert.Equal(t, "false", stack.Env("intel-dra", "intel-dra")["MANAGE_BINDING"])
	assert.Contains(t, Get[resourcev1.DeviceClass](stack, "DeviceClass", "gpu.intel.com").Spec.Selectors[0].CEL.Expression, ".driver in ['i915', 'xe']")
}

func TestIntelsExporterAsksForNoResourceUnderDRA(t *testing.T) {
	const name = "intel-metrics-exporter"
	stack := Render(t, "profile: talos, intel: {metrics: {enabled: true}}, pools: [{name: next, intel: {allocation: dra}}]")
	assert.Contains(t, stack.Container(name, name).Resources.Limits, plan.IntelMonitoring)
	assert.Nil(t, stack.Container(name, name).SecurityContext.Privileged)
	underDRA := stack.Container(name+"-next", name)
	assert.Empty(t, underDRA.Resources.Limits, "no node would offer it")
	assert.True(t, *underDRA.SecurityContext.Privileged)
	assert.Equal(t, "wait-for-driver", stack.Pod(name + "-next").InitContainers[0].Name)
}

func TestExtendedResourceIsOnTheClassOfWholeGPUs(t *testing.T) {
	const body = "profile: generic, nvidia: {}, pools: [{name: next, nvidia: {allocation: dra, dra: {extendedResource: true}}}]"
	named := map[string]string{}
	for _, class := range All[resourcev1.DeviceClass](Render(t, body), "DeviceClass") {
		if class.Spec.ExtendedResourceName != nil {
			named[class.Name] = *class.Spec.ExtendedResourceName
		}
	}
	assert.Equal(t, map[string]string{"gpu.nvidia.com": "nvidia.com/gpu"}, named)
	offer := planOf(t, body).Pools[1].NVIDIA
	assert.Equal(t, "gpu.nvidia.com", offer.DeviceClass)
	assert.Equal(t, []plan.Resource{"nvidia.com/gpu"}, offer.Resources)
	assert.Equal(t, Example(t, "dra").Pod("nvidia-dra"), Example(t, "dra-extended-resource").Pod("nvidia-dra"))
}

func TestDRARefusals(t *testing.T) {
	const extended = "nvidia: {allocation: dra, dra: {extendedResource: true}}"
	for _, c := range []struct{ body, field, cure string }{
		{"intel: {allocation: dra, sharing: {replicas: 2}}", "spec.intel.sharing", "write `sharing: {}`"},
		{`intel: {allocation: dra, devices: {allow: ["0x56a6"]}}`, "spec.intel.devices", "attribute pciId"},
		{`intel: {devices: {deny: ["0x56a6"]}}, pools: [{name: p, intel: {allocation: dra}}]`, "spec.intel.devices", "as spec.pools[0] inherits it"},
		{"amd: {allocation: dra, resourceNaming: mixed}", "spec.amd.resourceNaming", "attribute partitionProfile"},
		{"nvidia: {dra: {extendedResource: true}}", "spec.nvidia.dra.extendedResource", "write `allocation: dra`"},
		{"nvidia: {allocation: platform, dra: {extendedResource: true}}", "spec.nvidia.dra.extendedResource", "write `allocation: dra`"},
		{extended + ", pools: [{name: p, nvidia: {allocation: devicePlugin}}]", "spec.nvidia.dra.extendedResource", "a `dra` block without this key"},
		{extended + ", pools: [{name: p, nvidia: {dra: {}}}]", "spec.pools[0].nvidia.dra.extendedResource", "false here and true in spec,"},
		{"pools: [{name: p, nvidia: {allocation: dra}}, {name: q, " + extended + "}]", "spec.pools[1].nvidia.dra.extendedResource", "true here and false in spec.pools[0],"},
		{"nvidia: {driver: {version: 570.148.08}, dra: {computeDomains: true}}", "spec.nvidia.driver.version", "570.158.01 or later"},
		{"nvidia: {driver: {version: 550.163.01}, dra: {computeDomains: true}}", "spec.nvidia.driver.version", "570.158.01 or later"},
		{"pools: [{name: p, profile: talos, osVersions: [v1.12.6], nvidia: {dra: {computeDomains: true}}}]", "spec.pools[0].osVersions[0]", "turn computeDomains off"},
	} {
		_, err := generator.Parse("gpuloom.yaml", Spec(`profile: ubuntu, osVersions: ["24.04"], `+c.body))
		if assert.ErrorContains(t, err, c.field+":", c.body) {
			assert.ErrorContains(t, err, c.cure)
			assert.NotContains(t, err.Error(), "\n", "one fault, one message")
		}
	}
}

func TestTheCuresForDRAsRefusalsWork(t *testing.T) {
	for _, body := range []string{
		`intel: {sharing: {replicas: 2}, devices: {deny: ["0x56a6"]}}, pools: [{name: p, intel: {allocation: dra, sharing: {}, devices: {}}}]`,
		"amd: {resourceNaming: mixed}, pools: [{name: p, amd: {allocation: dra, resourceNaming: single}}]",
		"nvidia: {allocation: dra, dra: {extendedResource: true}}, pools: [{name: p, nvidia: {allocation: devicePlugin, dra: {}}}]",
		"nvidia: {driver: {version: 570.158.01}, dra: {computeDomains: true}}",
	} {
		Render(t, `profile: ubuntu, osVersions: ["24.04"], `+body)
	}
}
