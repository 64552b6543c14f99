package generator_test

import (
	"fmt"
	"math/rand"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	gkePluginOff = "gke-no-default-nvidia-gpu-device-plugin=true"
	aksManaged   = "kubernetes.azure.com/dcgm-exporter=enabled"
)

func TestPlacementOnPlatforms(t *testing.T) {
	const gke, besideGoogles = "profile: gke, nvidia: {}", "gfd-host-plugin validator-host-plugin"
	amdOnOL, onOCI := OS("ol", "9.6")+" "+nfdLabel+"amd-gpu=true ", "oci.oraclecloud.com/fault-domain=a"
	onCOS := OS("cos", "121") + " " + NVIDIA + " "
	for name, c := range map[string]struct{ spec, node, want string }{
		"Google's plugin":              {gke, onCOS, besideGoogles},
		"label that is not true":       {gke, onCOS + "gke-no-default-nvidia-gpu-device-plugin=false", besideGoogles},
		"Google's plugin off":          {gke, onCOS + gkePluginOff, "device-plugin gfd toolkit validator"},
		"DRA never beside it":          {"profile: gke, nvidia: {allocation: dra}", onCOS, besideGoogles},
		"driver never beside it":       {"profile: gke, nvidia: {driver: {mode: container}}", OS("ubuntu", "24.04") + " " + NVIDIA, besideGoogles},
		"platform on every node":       {"profile: gke, nvidia: {allocation: platform}", onCOS + gkePluginOff, "gfd validator"},
		"other vendors stay whole":     {gke + ", intel: {}", OS("cos", "121") + " " + Intel, "device-plugin validator"},
		"AMD beside OKE's plugin":      {"profile: oracle, amd: {allocation: dra}", amdOnOL + onOCI, ""},
		"AMD with OKE's off":           {"profile: oracle, amd: {}", amdOnOL + onOCI + " oci.oraclecloud.com/disable-gpu-device-plugin=true", "device-plugin labeller validator"},
		"AMD on a server of one's own": {"profile: oracle, amd: {}", amdOnOL, "device-plugin labeller validator"},
		"GKE's own label":              {gke + ", nfd: {mode: none}", "cloud.google.com/gke-accelerator=nvidia-l4", "validator-host-plugin"},
		"GKE's CPU node":               {gke + ", nfd: {mode: none}", "cloud.google.com/gke-nodepool=a", ""},
		"AKS's own label":              {"profile: aks, nfd: {mode: none}, nvidia: {}", "kubernetes.azure.com/accelerator=nvidia", "device-plugin validator"},
		"platform on any profile":      {"profile: ubuntu, nvidia: {allocation: platform}", OS("ubuntu", "24.04") + " " + NVIDIA, "gfd validator"},
		"Auto Mode, on request": {
			"profile: auto, profiles: [{name: auto, extends: eks-bottlerocket, skipNodes: {}}], nvidia: {}",
			OS("bottlerocket", "1.63.0") + " " + NVIDIA + " eks.amazonaws.com/compute-type=auto", "gfd validator",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, gpuPods(Render(t, c.spec), Node(c.node))) })
	}
}

// Whatever the pools say, a GPU node gets one validator, and a plugin of ours just where the plan says that the platform runs none.
func TestNoNodeGetsASecondPlugin(t *testing.T) {
	hosts := map[string]string{"gke": OS("cos", "121"), "aks": OS("ubuntu", "24.04"), "oracle": OS("ol", "9.6"), "debian": OS("debian", "13")}
	marks := []string{gkePluginOff, aksManaged, "nvidia.com/gpu=true", "oci.oraclecloud.com/fault-domain=a", "oci.oraclecloud.com/disable-gpu-device-plugin=true"}
	for seed := range int64(40) {
		random := rand.New(rand.NewSource(seed))
		vendor := func() string {
			return pick(random, "{}", "{allocation: platform}", "{allocation: devicePlugin}", "{allocation: dra}", "{metrics: {enabled: true}}")
		}
		profile := func() string { return pick(random, "gke", "aks", "oracle", "debian") }
		body := fmt.Sprintf("profile: %s, nvidia: %s, pools: [{name: a, nvidia: %s}, {name: b, profile: %s, nvidia: %s}]", profile(), vendor(), vendor(), profile(), vendor())
		stack := Render(t, body)
		planned, err := plan.Parse("", Spec(body))
		require.NoError(t, err)
		for range 20 {
			traits := slices.DeleteFunc(slices.Clone(marks), func(string) bool { return random.Intn(2) == 0 })
			traits = append(traits, NVIDIA, "gpuloom.dev/pool="+pick(random, "a", "b", "c"))
			pool := planned.PoolOf(Node(traits...).Labels)
			node := Node(append(traits, hosts[pool.Profile.Name])...)
			pods := podsOn(t, stack, node)
			_, hasPlugin := pods["nvidia-device-plugin"]
			_, hasDRA := pods["nvidia-dra"]
			_, hasExporter := pods["nvidia-dcgm-exporter"]
			assert.Equal(t, !pool.NVIDIA.ByPlatform(), hasPlugin || hasDRA, "%s on %v", body, traits)
			assert.False(t, catalog.RunsPlatformPlugin(pool.Profile, node.Labels) && (hasPlugin || hasDRA), "%s on %v", body, traits)
			assert.Equal(t, pool.NVIDIA.Metrics != nil, hasExporter, "%s on %v", body, traits)
			assert.Contains(t, pods, "nvidia-validator", "%s on %v", body, traits)
			assert.Contains(t, pods, "nvidia-gfd", "%s on %v", body, traits)
		}
	}
}

func TestPodsBesideGooglesPluginNeedNoToolkit(t *testing.T) {
	const root = "/home/kubernetes/bin/nvidia"
	stack := Example(t, "gke")
	for _, component := range []string{"nvidia-gfd", "nvidia-dcgm-exporter"} {
		name := component + "-host-plugin"
		assert.Nil(t, stack.Pod(name).RuntimeClassName, "no handler exists there")
		assert.Equal(t, root, stack.HostPaths(name, component)["/usr/local/nvidia"])
		assert.Equal(t, "/usr/local/nvidia/lib64", stack.Env(name, component)["LD_LIBRARY_PATH"])
		assert.Equal(t, root, stack.Env(name, "wait-for-driver")["HOST_DRIVER_ROOT"])
		assert.NotContains(t, stack.Env(name, "wait-for-driver"), "NEEDS_TOOLKIT_POD")
	}
	const idType = "DCGM_EXPORTER_KUBERNETES_GPU_ID_TYPE"
	assert.Equal(t, "device-name", stack.Env("nvidia-dcgm-exporter-host-plugin", "nvidia-dcgm-exporter")[idType], "Google's plugin says nvidia0")
	assert.NotContains(t, stack.Env("nvidia-dcgm-exporter", "nvidia-dcgm-exporter"), idType, "ours says the UUID")
	assert.Len(t, stack.Pod("nvidia-validator-host-plugin").InitContainers, 2, "only the two waits")
	assert.Equal(t, "nvidia-dcgm-exporter-host-plugin", Get[corev1.Service](stack, "Service", "nvidia-dcgm-exporter-host-plugin").Spec.Selector["gpuloom.dev/workload"])
	assert.Equal(t, root, stack.Env("nvidia-device-plugin", "nvidia-device-plugin")["HOST_DRIVER_ROOT"])
}

func TestValidatorKnowsThePlatformsSockets(t *testing.T) {
	socket := regexp.MustCompile("^" + Example(t, "gke").Env("nvidia-validator-host-plugin", "nvidia-validator")["PLUGIN_SOCKET"] + "$")
	assert.Regexp(t, socket, "/device-plugin/nvidiaGPU-1767225600.sock")
	assert.Regexp(t, socket, "/var/lib/kubelet/device-plugins/nvidia-gpu.sock")
	assert.Regexp(t, socket, "/var/lib/kubelet/plugins/gpu.nvidia.com/dra.sock")
	assert.NotRegexp(t, socket, "/var/lib/kubelet/device-plugins/kubelet.sock")
	assert.NotRegexp(t, socket, "/run/nvidia-persistenced/nvidia.sock")
}

func TestProfileChoosesHandlerAndStrategies(t *testing.T) {
	stack := Render(t, "profile: nix, runtime: k3s, nvidia: {}, profiles: [{name: nix, nvidia: {runtimeHandler: nvidia-cdi, deviceIDStrategy: index}}]")
	assert.Equal(t, []string{"nvidia-cdi"}, stack.Names("RuntimeClass"), "k3s makes only nvidia")
	assert.Equal(t, "nvidia-cdi", *stack.Pod("nvidia-validator").RuntimeClassName)
	assert.Equal(t, "index", stack.Env("nvidia-device-plugin", "nvidia-device-plugin")["DEVICE_ID_STRATEGY"])

	stack = Render(t, "profile: eks-bottlerocket, osVersions: [1.63.0], nvidia: {allocation: devicePlugin}")
	assert.Equal(t, "volume-mounts", stack.Env("nvidia-device-plugin", "nvidia-device-plugin")["DEVICE_LIST_STRATEGY"])
	require.Len(t, stack.Warnings, 1)
	assert.ErrorContains(t, stack.Warnings[0], "settings.kubelet-device-plugins.nvidia.enabled")
}

func TestSUSEsDriverSeesTheHostsModules(t *testing.T) {
	stack := Example(t, "sles")
	i := slices.IndexFunc(stack.Names("DaemonSet"), func(name string) bool { return strings.HasPrefix(name, "nvidia-driver") })
	assert.Equal(t, "/lib/modules", stack.HostPaths(stack.Names("DaemonSet")[i], "nvidia-driver")["/run/host/lib/modules"])

	Render(t, `profile: sles, nvidia: {driver: {mode: container, version: "595", kernels: [6.4.0-150700.53.90-64kb]}}`)

	oneTag := "  images: {overrides: [{name: registry.suse.com/third-party/nvidia/driver, newTag: a}]}\n"
	parsed, err := generator.Parse("", append(ExampleSpec(t, "sles"), oneTag...))
	require.NoError(t, err)
	_, err = generator.Render(parsed)
	assert.ErrorContains(t, err, "each OS has its own tag")
}

func TestOwnProfileWinsOverANewerBuiltInOne(t *testing.T) {
	stack := Render(t, "profile: gke, profiles: [{name: gke, os: {ids: [mine]}}], nvidia: {}")
	assert.Equal(t, string(Render(t, "profile: other, profiles: [{name: other, os: {ids: [mine]}}], nvidia: {}").YAML()), string(stack.YAML()))

	extended := Render(t, "profile: gke, profiles: [{name: gke, extends: gke, criticalPodQuota: false}], nvidia: {}")
	assert.Empty(t, extended.Names("ResourceQuota"))
	assert.Contains(t, extended.Names("DaemonSet"), "nvidia-validator-host-plugin")
}

func TestSettingsThatMissThePlatformsNodesAreNamed(t *testing.T) {
	warnings := Render(t, "profile: gke, nvidia: {sharing: {replicas: 2}}, pools: [{name: a, nvidia: {metrics: {enabled: true}}}]").Warnings
	require.Len(t, warnings, 1)
	assert.ErrorContains(t, warnings[0], "spec.nvidia.sharing: this does not reach")
	assert.ErrorContains(t, warnings[0], gkePluginOff)

	warnings = Render(t, "profile: oracle, amd: {}").Warnings
	require.Len(t, warnings, 1)
	assert.ErrorContains(t, warnings[0], "label them oci.oraclecloud.com/disable-gpu-device-plugin=true")
}

func TestWhatAPlatformCannotRunIsRefusedWithWhatWorks(t *testing.T) {
	const container = ", nvidia: {driver: {mode: container}}"
	for body, want := range map[string]string{
		"profile: aks" + container:                                                                   "takes the profile ubuntu",
		"profile: debian" + container:                                                                "write `preinstalled`",
		"profile: almalinux" + container:                                                             "write `preinstalled`",
		"profile: oracle" + container:                                                                "write `preinstalled`",
		"profile: eks-bottlerocket" + container:                                                      "write `preinstalled`",
		"profile: okd, nfd: {mode: install}" + container:                                             "a profile that extends okd",
		"profile: sles" + container:                                                                  "only precompiled; list what `uname -r` prints",
		`profile: gke, osVersions: ["121"]` + container:                                              "or set nvidia.driver.mode to preinstalled",
		"profile: flatcar, nvidia: {toolkit: {mode: container}}":                                     "nvidia-runtime",
		"profile: gke, nvidia: {mig: {strategy: single, layout: all-1g.5gb}}":                        "gpu-partition-size",
		"profile: eks-bottlerocket, nvidia: {sharing: {replicas: 2}}":                                "only its own settings make it share",
		"profile: eks-bottlerocket, nvidia: {allocation: dra}":                                       "list your versions in osVersions",
		"profile: eks-bottlerocket, osVersions: [1.62.1], nvidia: {allocation: dra}":                 "cannot turn its own plugin off",
		"profile: ubuntu, nvidia: {allocation: platform, driver: {mode: container}}":                 "write `preinstalled`",
		"profile: ubuntu, nvidia: {allocation: platform, toolkit: {mode: container}}":                "remove this key",
		"profile: ubuntu, nvidia: {allocation: platform, mig: {layout: all-disabled}}":               "keep only strategy",
		`profile: ubuntu, nvidia: {devices: {deny: ["0"]}}`:                                          "cannot leave one out",
		`profile: sles, nvidia: {driver: {mode: container, version: "595", kernels: [6.4.0-1-rt]}}`:  "on the default kernel",
		"profile: a, profiles: [{name: a, nvidia: {platformPlugin: {noToolkit: true}}}], nvidia: {}": "write it as nvidia.driverRoot",
		`profile: a, profiles: [{name: a, nvidia: {gpuLabels: {a: "b*"}}}], nvidia: {}`:              "not a label value",
		`profile: a, profiles: [{name: a, nvidia: {driverRoot: "/a b"}}], nvidia: {}`:                "not a plain absolute path",
	} {
		_, err := generator.Parse("gpuloom.yaml", Spec(body))
		assert.ErrorContains(t, err, want, body)
	}
}
