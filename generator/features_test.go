package generator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestPoolOwnsJustTheComponentsThatReadWhatItWrote(t *testing.T) {
	for pool, want := range map[string]string{
		"":                                       "device-plugin driver-rhel9 gfd toolkit validator",
		"nvidia: {}":                             "device-plugin driver-rhel9 gfd toolkit validator",
		"nvidia: {sharing: {replicas: 2}}":       "device-plugin-p driver-rhel9 gfd-p toolkit validator",
		"nvidia: {sharing: {}}":                  "device-plugin-p driver-rhel9 gfd-p toolkit validator",
		"nvidia: {driver: {version: 595.91.07}}": "device-plugin driver-p-rhel9 gfd toolkit validator",
		"nvidia: {driver: {mode: preinstalled}}": "device-plugin-p gfd-p validator-p",
		"nvidia: {allocation: dra}":              "dra-p driver-rhel9 gfd toolkit validator-p",
		"nvidia: {enabled: false}":               "",
		"runtime: crio":                          "device-plugin driver-p-rhel9 gfd toolkit-p validator",
		"profile: rhel":                          "device-plugin-p driver-p-rhel9 gfd-p toolkit-p validator-p",
	} {
		stack := Render(t, "profile: rhel, nvidia: {}, pools: [{name: p, "+pool+"}]")
		assert.Equal(t, want, gpuPods(stack, Node(NVIDIA, OS("rhel", "9.6"), "gpuloom.dev/pool=p")), pool)
		assert.Equal(t, "device-plugin driver-rhel9 gfd toolkit validator", gpuPods(stack, Node(NVIDIA, OS("rhel", "9.6"))), pool)
	}
}

func TestOwnProfileOverridesOnlyWhatItWrites(t *testing.T) {
	stack := Render(t, `profile: b, nvidia: {}, profiles: [{name: b, extends: a, nvidia: {defaultRuntime: false}},
 {name: a, extends: eks-al2023, avoidNodes: {state: [new]}, nvidia: {smiPaths: [/opt/smi]}}]`)
	assert.Equal(t, "/opt/smi", stack.Env("nvidia-gfd", "wait-for-driver")["HOST_SMI_PATHS"])
	assert.Equal(t, []string{"nvidia"}, stack.Names("RuntimeClass"))
	assert.Equal(t, "device-plugin gfd validator", gpuPods(stack, Node(NVIDIA, OS("amzn", "2023"))))
	assert.Empty(t, gpuPods(stack, Node(NVIDIA, OS("amzn", "2023"), "state=new")))
	assert.Empty(t, gpuPods(stack, Node(NVIDIA, OS("rhel", "9.6"))))
}

func TestPrecompiledDriverFollowsTheKernel(t *testing.T) {
	stack := Render(t, "profile: ubuntu, nvidia: {driver: {kernels: [6.8.0-111-generic, 5.15.0-185-generic]}}")
	image := func(version, kernel string) []string {
		return driverImages(stack, Node(NVIDIA, OS("ubuntu", version), nfdLabel+"kernel-version.full="+kernel))
	}
	assert.Equal(t, []string{"nvcr.io/nvidia/driver:580-6.8.0-111-generic-ubuntu24.04"}, image("24.04", "6.8.0-111-generic"))
	assert.Equal(t, []string{"nvcr.io/nvidia/driver:580-5.15.0-185-generic-ubuntu22.04"}, image("22.04", "5.15.0-185-generic"))
	assert.Empty(t, image("24.04", "6.8.0-112-generic"))
}

func TestGPUDirectSidecars(t *testing.T) {
	stack := Example(t, "ubuntu-gpudirect")
	driver := stack.On(Node(NVIDIA, OS("ubuntu", "24.04")))[2]
	assert.Equal(t, []string{"nvidia-driver", "nvidia-peermem", "nvidia-gds", "nvidia-gdrcopy"}, containerNames(stack.Pod(driver).Containers))
	assert.Equal(t, "nvcr.io/nvidia/cloud-native/nvidia-fs:2.29.4-ubuntu24.04", stack.Container(driver, "nvidia-gds").Image)
	for _, container := range []string{"driver-manager", "nvidia-driver", "nvidia-peermem"} {
		assert.Equal(t, "true", stack.Env(driver, container)["USE_HOST_MOFED"], container)
		assert.Equal(t, "/usr/src", stack.HostPaths(driver, container)["/run/mellanox/drivers/usr/src"], container)
	}
	assert.Subset(t, stack.Env("nvidia-device-plugin", "nvidia-device-plugin"), map[string]string{"GDS_ENABLED": "true", "GDRCOPY_ENABLED": "true"})

	openshift := Render(t, "profile: openshift, nfd: {mode: existing}, nvidia: {driver: {gdrcopy: true}}")
	assert.Equal(t, "nvcr.io/nvidia/cloud-native/gdrdrv:v2.6-rhel9", openshift.Container("nvidia-driver-rhel9-6-c93d996a", "nvidia-gdrcopy").Image)
	require.Len(t, openshift.Warnings, 1)
	assert.ErrorContains(t, openshift.Warnings[0], "rhcos4.18, so such nodes get no driver")
}

func TestMIGManagerSetsItsOwnLabelAndCoversEveryGPU(t *testing.T) {
	stack := Example(t, "rhel-mig-canary")
	assert.Contains(t, stack.Container("nvidia-mig-manager-mig", "choose-layout").Command, "nvidia.com/mig.config=all-1g.5gb")
	assert.NotContains(t, stack.Env("nvidia-mig-manager-mig", "nvidia-mig-manager"), "CONFIG_FILE")
	assert.Contains(t, stack.Container("nvidia-mig-manager-mig-mixed", "choose-layout").Command, "nvidia.com/mig.config=custom")
	assert.YAMLEq(t, `{version: v1, mig-configs: {custom: [
  {devices: [0], mig-enabled: true, mig-devices: {1g.5gb: 3, 4g.20gb: 1}},
  {devices: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], mig-enabled: false}]}}`,
		stack.Data("nvidia-mig-manager-mig-mixed-config")["layouts.yaml"])
	assert.Contains(t, stack.Container("nvidia-mig-manager-mig", "nvidia-mig-manager").VolumeMounts,
		corev1.VolumeMount{Name: "host-root", MountPath: "/host", MountPropagation: new(corev1.MountPropagationHostToContainer)})

	all := Render(t, "profile: rhel, nvidia: {mig: {strategy: single, devices: [{gpus: All, profiles: {1g.5gb: 7}}]}}")
	assert.YAMLEq(t, "{version: v1, mig-configs: {custom: [{devices: all, mig-enabled: true, mig-devices: {1g.5gb: 7}}]}}",
		all.Data("nvidia-mig-manager-config")["layouts.yaml"])
}

func TestALabelChoosesAmongLayouts(t *testing.T) {
	const manager, node = "nvidia-mig-manager", "nvidia.com/gpu.present=true feature.node.kubernetes.io/system-os_release.ID=ubuntu"
	stack := Example(t, "mig-by-label")
	assert.Contains(t, stack.On(Node(node, "nvidia.com/mig.config=halves")), manager)
	for _, unlabelled := range []string{"", "nvidia.com/mig.config=", "nvidia.com/mig.config=unknown"} {
		assert.NotContains(t, stack.On(Node(node, unlabelled)), manager)
		assert.Contains(t, stack.On(Node(node, unlabelled)), "nvidia-device-plugin")
	}
	assert.NotContains(t, containerNames(stack.Pod(manager).InitContainers), "choose-layout", "the label is the user's")
	assert.NotContains(t, stack.Env("nvidia-device-plugin", "wait-for-driver"), "NEEDS_MIG_DEVICES", "a node may keep its GPUs whole")
	assert.YAMLEq(t, `{version: v1, mig-configs: {all-disabled: [{devices: all, mig-enabled: false}],
  first-gpu-small: [{devices: [0], mig-enabled: true, mig-devices: {1g.10gb: 4}},
    {devices: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15], mig-enabled: false}],
  halves: [{device-filter: ["0x20B010DE"], devices: all, mig-enabled: true, mig-devices: {3g.20gb: 2}},
    {device-filter: ["0x20B210DE", "0x233010DE"], devices: all, mig-enabled: true, mig-devices: {3g.40gb: 2}}]}}`,
		stack.Data(manager + "-config")["layouts.yaml"])
	assert.Equal(t, "/config/layouts.yaml", stack.Env(manager, manager)["CONFIG_FILE"])

	const whole = "gpuloom.dev/pool=stock nvidia.com/mig.config=all-disabled"
	assert.Contains(t, stack.On(Node(node, whole)), manager+"-stock")
	assert.NotContains(t, stack.On(Node(node, whole, "nvidia.com/mig.capable=false")), manager+"-stock", "it would exit there")
	stock := stack.Env(manager+"-stock", manager)
	assert.NotContains(t, stock, "CONFIG_FILE", "with it, the manager would not work out the stock layouts")
	assert.Equal(t, "/config/layouts.yaml", stock["DEFAULT_CONFIG_FILE"])
	assert.YAMLEq(t, "{version: v1, mig-configs: {all-disabled: [{devices: all, mig-enabled: false}]}}", stack.Data(manager + "-stock-config")["layouts.yaml"])
}

func TestRancherRuntimesOwnTheRuntimeClass(t *testing.T) {
	for _, example := range []string{"k3s", "rke2-proxy"} {
		stack := Example(t, example)
		assert.Empty(t, stack.Names("RuntimeClass"))
		assert.Equal(t, new("nvidia"), stack.Pod("nvidia-device-plugin").RuntimeClassName)
	}
	assert.Equal(t, "/run/k3s/containerd", Example(t, "rke2-proxy").HostPaths("nvidia-toolkit", "nvidia-toolkit")["/runtime/sock-dir"])
}

func TestDRATakesThePluginsPlace(t *testing.T) {
	stack := Render(t, "profile: talos, osVersions: [v1.13.9], nvidia: {}, pools: [{name: p, nvidia: {allocation: dra}}]")
	assert.Equal(t, stack.Pod("nvidia-device-plugin").Affinity.PodAntiAffinity, stack.Pod("nvidia-dra-p").Affinity.PodAntiAffinity)
	assert.Equal(t, []string{"gpu.nvidia.com", "mig.nvidia.com", "vfio.gpu.nvidia.com"}, stack.Names("DeviceClass"))
	assert.Subset(t, stack.Env("nvidia-dra-p", "nvidia-dra"), map[string]string{"NVIDIA_DRIVER_ROOT": "/usr/local", "DRIVER_ROOT_CTR_PATH": "/host/usr/local"})
}

func TestIntelFlagsAndNarrowedDetection(t *testing.T) {
	stack := Render(t, `profile: talos, intel: {sharing: {replicas: 10, policy: packed}, devices: {allow: ["0X56A6", 56a5]}, metrics: {enabled: true}}`)
	assert.Equal(t, []string{"-shared-dev-num=10", "-allocation-policy=packed", "-allow-ids=0x56a5,0x56a6", "-enable-monitoring"},
		stack.Container("intel-device-plugin", "intel-device-plugin").Args)
	node := func(device string) *corev1.Node {
		return Node(Intel, OS("talos", "v1.8.2"), "gpu.intel.com/device-id."+device+".present=true")
	}
	assert.Equal(t, "device-plugin metrics-exporter validator", gpuPods(stack, node("0300-56a6")))
	assert.Empty(t, gpuPods(stack, node("0380-1912")))
}

func TestEveryAMDPodWaitsForTheDriver(t *testing.T) {
	stack := Example(t, "mi300x")
	for _, name := range []string{"amd-device-plugin", "amd-labeller", "amd-validator", "amd-metrics-exporter"} {
		assert.Equal(t, "wait-for-driver", stack.Pod(name).InitContainers[0].Name)
	}
	assert.Contains(t, stack.Container("amd-device-plugin", "amd-device-plugin").Args, "-resource_naming_strategy=mixed")
}

func TestServiceMonitorOnlyOnRequest(t *testing.T) {
	assert.Empty(t, Example(t, "mi300x").Names("ServiceMonitor"))

	monitor := Objects(t, Render(t, "profile: talos, amd: {metrics: {enabled: true, serviceMonitor: {}}}").YAML())["ServiceMonitor amd-metrics-exporter"]
	assert.Contains(t, monitor, `"release":"kube-prometheus-stack"`)
	assert.Contains(t, monitor, `"honorLabels":true`)
	assert.Equal(t, "nvidia.com/gpu.shared", Example(t, "eks-karpenter").Env("nvidia-dcgm-exporter-sliced", "nvidia-dcgm-exporter")["NVIDIA_RESOURCE_NAMES"])

	openshift := Example(t, "openshift-monitoring")
	assert.Equal(t, "true", Get[corev1.Namespace](openshift, "Namespace", "gpu-system").Labels["openshift.io/cluster-monitoring"])
	assert.Contains(t, grants(openshift), grant{"prometheus-k8s", "namespace", "endpoints", "get, list, watch"})
	assert.NotContains(t, Example(t, "openshift").Names("Role"), "gpuloom-prometheus")
}

func TestNothingHoldsAGPUBeforeItIsPartitioned(t *testing.T) {
	stack := Example(t, "rhel-mig-canary")
	assert.Equal(t, "true", stack.Env("nvidia-device-plugin-mig", "wait-for-driver")["NEEDS_MIG_DEVICES"])
	assert.NotContains(t, stack.Env("nvidia-mig-manager-mig", "wait-for-driver"), "NEEDS_MIG_DEVICES", "it would wait for itself")
	assert.Equal(t, []string{"wait-for-driver", "wait-for-plugin", "check-injection", "check-cuda"},
		containerNames(stack.Pod("nvidia-validator-mig").InitContainers))

	undo := Render(t, "profile: rhel, nvidia: {mig: {layout: all-disabled}}")
	assert.NotContains(t, undo.Env("nvidia-device-plugin", "wait-for-driver"), "NEEDS_MIG_DEVICES")
	assert.YAMLEq(t, "{version: v1, mig-configs: {all-disabled: [{devices: all, mig-enabled: false}]}}", undo.Data("nvidia-mig-manager-config")["layouts.yaml"])
}

func TestValidatorIsNoClientOfMPS(t *testing.T) {
	assert.NotContains(t, containerNames(Example(t, "generic-mps").Pod("nvidia-validator").InitContainers), "check-cuda")
}

func TestExporterCanSplitASharedGPUAmongPods(t *testing.T) {
	stack := Example(t, "eks-karpenter")
	for name, shared := range map[string]bool{"nvidia-dcgm-exporter": false, "nvidia-dcgm-exporter-sliced": true} {
		assert.Equal(t, shared, stack.Pod(name).HostPID, name)
		assert.Equal(t, shared, *stack.Pod(name).AutomountServiceAccountToken, name)
	}
	assert.Contains(t, grants(stack), grant{"nvidia-dcgm-exporter", "cluster", "pods", "list, watch"})
}

func TestDriverToolkitCompilesAgainstMOFED(t *testing.T) {
	stack := Render(t, "profile: openshift, nfd: {mode: existing}, nvidia: {driver: {rdma: true}}")
	assert.Contains(t, stack.HostPaths("nvidia-driver-rhel9-6-c93d996a", "driver-toolkit"), "/run/mellanox/drivers/usr/src")
}
