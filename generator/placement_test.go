package generator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const (
	nfdLabel   = "feature.node.kubernetes.io/"
	deploy     = "nvidia.com/gpu.deploy."
	buildLabel = nfdLabel + "system-os_release.OSTREE_VERSION="
)

// gpuPods names the DaemonSets on a node, without NFD's and without the vendor's prefix.
func gpuPods(stack *Stack, node *corev1.Node) string {
	var pods []string
	for _, name := range stack.On(node) {
		if vendor, rest, _ := strings.Cut(name, "-"); vendor != "nfd" {
			pods = append(pods, rest)
		}
	}
	return strings.Join(pods, " ")
}

func driverImages(stack *Stack, node *corev1.Node) []string {
	var images []string
	for _, name := range stack.On(node) {
		if strings.HasPrefix(name, "nvidia-driver") {
			images = append(images, stack.Container(name, "nvidia-driver").Image)
		}
	}
	return images
}

func TestPlacement(t *testing.T) {
	const (
		talos    = "profile: talos, nvidia: {}"
		rhel     = "profile: rhel, nvidia: {}"
		existing = "profile: talos, nfd: {mode: existing}, nvidia: {}, intel: {}"
		noNFD    = "profile: eks-al2023, nfd: {mode: none}, nvidia: {}"
		hostPods = "device-plugin gfd validator"
		rhelPods = "device-plugin driver-rhel9 gfd toolkit validator"
	)
	onTalos, onRHEL := OS("talos", "v1.12.6")+" ", OS("rhel", "9.6")+" "+NVIDIA+" "
	for name, c := range map[string]struct{ spec, node, want string }{
		"another OS":           {talos, NVIDIA + " " + OS("bottlerocket", "1.39.1"), ""},
		"before NFD has run":   {talos, NVIDIA, ""},
		"any taint":            {talos, onTalos + NVIDIA + " a:NoExecute b:NoSchedule", hostPods},
		"listed toleration":    {talos + ", tolerations: [{key: a, operator: exists}]", onTalos + NVIDIA + " a:NoExecute", hostPods},
		"unlisted taint":       {talos + ", tolerations: [{key: a, operator: exists}]", onTalos + NVIDIA + " b:NoSchedule", ""},
		"no tolerations":       {talos + ", tolerations: []", onTalos + NVIDIA + " b:NoSchedule", ""},
		"nodeSelector met":     {talos + ", nodeSelector: {a: b}", onTalos + NVIDIA + " a=b", hostPods},
		"nodeSelector unmet":   {talos + ", nodeSelector: {a: b}", onTalos + NVIDIA, ""},
		"detect replaces":      {"profile: talos, nvidia: {detect: {a: b, c: d}}", onTalos + NVIDIA + " a=b", ""},
		"detect met":           {"profile: talos, nvidia: {detect: {a: b, c: d}}", onTalos + "a=b c=d", hostPods},
		"our NFD, PCI label":   {talos, onTalos + nfdLabel + "pci-0302_10de.present=true", ""},
		"their NFD, 3D":        {existing, onTalos + nfdLabel + "pci-0302_10de.present=true", hostPods},
		"their NFD, VGA":       {existing, onTalos + nfdLabel + "pci-0300_10de.present=true", hostPods},
		"their NFD, vendor":    {existing, onTalos + nfdLabel + "pci-10de.present=true", hostPods},
		"their NFD, NVSwitch":  {existing, onTalos + nfdLabel + "pci-0680_10de.present=true", ""},
		"their NFD, Intel":     {existing, onTalos + nfdLabel + "pci-0380_8086.present=true", "device-plugin validator"},
		"their NFD, Intel NPU": {existing, onTalos + nfdLabel + "pci-1200_8086.present=true", ""},
		"Intel on Arm":         {existing, onTalos + Intel + " kubernetes.io/arch=arm64", ""},
		"no NFD, nodeadm":      {noNFD, NVIDIA, "device-plugin validator"},
		"no NFD, Karpenter":    {noNFD, "karpenter.k8s.aws/instance-gpu-manufacturer=nvidia", "device-plugin validator"},
		"no NFD, other GPU":    {noNFD, "karpenter.k8s.aws/instance-gpu-manufacturer=amd", ""},
		"RHEL 9":               {rhel, onRHEL, rhelPods},
		"RHEL 10":              {rhel, NVIDIA + " " + OS("rhel", "10.1"), "device-plugin driver-rhel10 gfd toolkit validator"},
		"listed minor":         {rhel + `, osVersions: ["9.6", "8.10"]`, onRHEL, rhelPods},
		"listed major":         {rhel + `, osVersions: ["9", "9.4"]`, onRHEL, rhelPods},
		"unlisted minor":       {rhel + `, osVersions: ["9.4"]`, onRHEL, "device-plugin gfd toolkit validator"},
		"host driver":          {rhel, onRHEL + deploy + "driver=pre-installed", "device-plugin gfd toolkit validator"},
		"opted out":            {rhel, onRHEL + deploy + "operands=false", ""},
		"passthrough":          {rhel, onRHEL + "nvidia.com/gpu.workload.config=vm-passthrough", ""},
		"vGPU":                 {rhel, onRHEL + "nvidia.com/gpu.workload.config=vm-vgpu", ""},
		"emptied label":        {rhel, onRHEL + deploy + "device-plugin=", rhelPods},
		"paused plugin":        {rhel, onRHEL + deploy + "device-plugin=paused-for-driver-upgrade", "driver-rhel9 gfd toolkit validator"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, gpuPods(Render(t, c.spec), Node(c.node)))
		})
	}
}

func TestNoDaemonSetGoesWhereNoneCanRun(t *testing.T) {
	EachExample(t, func(t *testing.T, _ string, stack *Stack) {
		for _, trait := range []string{"kubernetes.io/os=windows", "eks.amazonaws.com/compute-type=fargate", "eks.amazonaws.com/compute-type=auto"} {
			assert.Empty(t, stack.On(Node(NVIDIA, OS("amzn", "2023"), trait)), trait)
		}
	})
}

func TestPinnedBuildAndFollowerShareNoNode(t *testing.T) {
	stack := Example(t, "openshift-pinned")
	toolkits := func(build string) (images []string, policies []corev1.PullPolicy) {
		for _, name := range stack.On(Node(NVIDIA, OS("rhel", "9.6"), buildLabel+build)) {
			if strings.HasPrefix(name, "nvidia-driver") {
				toolkit := stack.Container(name, "driver-toolkit")
				images, policies = append(images, toolkit.Image), append(policies, toolkit.ImagePullPolicy)
			}
		}
		return images, policies
	}
	images, _ := toolkits("9.6.20250715-0")
	assert.Equal(t, []string{"quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:" + strings.Repeat("0", 64)}, images)
	images, policies := toolkits("9.6.20250916-0")
	assert.Equal(t, []string{"image-registry.openshift-image-registry.svc:5000/openshift/driver-toolkit:latest"}, images)
	assert.Equal(t, []corev1.PullPolicy{corev1.PullAlways}, policies)
}
