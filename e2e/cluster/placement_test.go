package cluster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// The listings of the founding failures are in founding_test.go, with their own examples.
var placementCases = []struct {
	name string
	// Either an example's name or an inline spec.
	example, spec string
	listing       string
	want          placement
	// drivers gives the OS suffix of the driver's image tag, by node.
	drivers map[string]string
}{
	{
		name: "EKS without NFD serves only what the platform labels", example: "eks-al2023-no-nfd", listing: "eks-al2023-mixed",
		want: placement{eksCPU1: nil, eksCPU2: nil, eksLabelledGPU: {plugin, validator}, eksUnlabelledGPU: nil},
	},
	{
		name: "EKS without NFD accepts Karpenter's label and matches no OS", example: "eks-al2023-no-nfd", listing: "eks-special",
		want: placement{
			"windows": nil, "fargate": nil, "auto-mode": nil,
			"bottlerocket": {plugin, validator},
			"karpenter":    {plugin, validator},
		},
	},
	{
		name: "OpenShift 4.19 on a tainted node", example: "openshift", listing: "openshift-4.19",
		want:    placement{"ocp-master-0": nil, "ocp-worker-0": nil, "ocp-gpu-0": {driver, toolkit, plugin, gfd, validator}},
		drivers: map[string]string{"ocp-gpu-0": "rhel9.6"},
	},
	{
		name: "OpenShift 4.15 gets no driver that was built for another version", example: "openshift", listing: "openshift-4.15",
		want: placement{"ocp-master-0": nil, "ocp-worker-0": nil, "ocp-gpu-0": {toolkit, plugin, gfd, validator}},
	},
	{
		name: "OpenShift with the host's driver", example: "openshift-preinstalled", listing: "openshift-4.19",
		want: placement{"ocp-master-0": nil, "ocp-worker-0": nil, "ocp-gpu-0": {toolkit, plugin, gfd, validator}},
	},
	{
		name: "the toolkit's mode follows the driver's", listing: "openshift-4.19",
		spec: `{profile: openshift, nfd: {mode: existing}, nvidia: {driver: {mode: preinstalled}}}`,
		want: placement{"ocp-master-0": nil, "ocp-worker-0": nil, "ocp-gpu-0": {plugin, gfd, validator}},
	},
	{
		name: "RHEL with containerd", example: "rhel", listing: "rhel9-a100",
		want: placement{
			"rhel-cp-1":   {worker},
			"rhel-a100-1": {worker, driver, toolkit, plugin, gfd, validator},
			"rhel-a100-2": {worker, driver, toolkit, plugin, gfd, validator},
		},
		drivers: map[string]string{"rhel-a100-1": "rhel9", "rhel-a100-2": "rhel9"},
	},
	{
		name: "RHEL with CRI-O", example: "rhel-crio", listing: "rhel9-a100",
		want: placement{
			"rhel-cp-1":   {worker},
			"rhel-a100-1": {worker, driver, toolkit, plugin, gfd, validator},
			"rhel-a100-2": {worker, driver, toolkit, plugin, gfd, validator},
		},
		drivers: map[string]string{"rhel-a100-1": "rhel9", "rhel-a100-2": "rhel9"},
	},
	{
		name: "RHEL with the host's driver", example: "rhel-preinstalled", listing: "rhel9-a100",
		want: placement{
			"rhel-cp-1":   {worker},
			"rhel-a100-1": {worker, plugin, gfd, validator},
			"rhel-a100-2": {worker, plugin, gfd, validator},
		},
	},
	{
		name: "another NFD's PCI labels, on RHEL only", listing: "mixed-os",
		spec: `{profile: rhel, nfd: {mode: existing}, nvidia: {}}`,
		want: placement{
			"cp-1": nil, "ubuntu-gpu-1": nil, "ubuntu-arm-gpu-1": nil, "win-1": nil,
			"rhel8-gpu-1": {driver, toolkit, plugin, gfd, validator},
			"rhel9-gpu-1": {driver, toolkit, plugin, gfd, validator},
		},
		drivers: map[string]string{"rhel8-gpu-1": "rhel8", "rhel9-gpu-1": "rhel9"},
	},
	{
		name: "osVersions narrows only the driver", listing: "mixed-os",
		spec: `{profile: rhel, osVersions: ["9.6"], nfd: {mode: existing}, nvidia: {}}`,
		want: placement{
			"cp-1": nil, "ubuntu-gpu-1": nil, "ubuntu-arm-gpu-1": nil, "win-1": nil,
			"rhel8-gpu-1": {toolkit, plugin, gfd, validator},
			"rhel9-gpu-1": {driver, toolkit, plugin, gfd, validator},
		},
		drivers: map[string]string{"rhel9-gpu-1": "rhel9"},
	},
	{
		name: "nodeSelector narrows GPU pods and not NFD", listing: "rhel9-a100",
		spec: `{profile: rhel, nodeSelector: {kubernetes.io/hostname: rhel-a100-2}, nvidia: {}}`,
		want: placement{
			"rhel-cp-1": {worker}, "rhel-a100-1": {worker},
			"rhel-a100-2": {worker, driver, toolkit, plugin, gfd, validator},
		},
	},
	{
		name: "detect replaces GPU detection", listing: "rhel9-a100",
		spec: `{profile: rhel, nvidia: {driver: {mode: preinstalled}, detect: {nvidia.com/mig.config: all-disabled}}}`,
		want: placement{"rhel-cp-1": {worker}, "rhel-a100-1": {worker, plugin, gfd, validator}, "rhel-a100-2": {worker}},
	},
	{
		name: "tolerations replace the default, for NFD too", listing: "eks-al2023-mixed",
		spec: `{profile: eks-al2023, tolerations: [{key: nvidia.com/gpu, operator: Exists}], nvidia: {}}`,
		want: placement{eksCPU1: {worker}, eksCPU2: {worker}, eksLabelledGPU: {worker}, eksUnlabelledGPU: nil},
	},
	{
		name: "NVIDIA pods stay off Intel GPUs", example: "talos-nvidia", listing: "talos-intel-arc",
		want: placement{"talos-cp-1": {worker}, "talos-worker-1": {worker}, "talos-worker-2": {worker}, "talos-arc-1": {worker}},
	},
	{
		name: "Talos pods stay off RHEL", example: "talos-nvidia", listing: "rhel9-a100",
		want: placement{"rhel-cp-1": {worker}, "rhel-a100-1": {worker}, "rhel-a100-2": {worker}},
	},
}

func TestPlacement(t *testing.T) {
	t.Parallel()
	for _, tc := range placementCases {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			render, source := stack.Example, tc.example
			if tc.spec != "" {
				render, source = stack.Inline, tc.spec
			}
			c := install(t, render(t, source), tc.listing)

			c.RequirePlacement(tc.want)
			for node, os := range tc.drivers {
				assert.Equal(t, "nvcr.io/nvidia/driver:580.178.04-"+os, driverImage(t, c.BoundPod(driver, node)), node)
			}
		})
	}
}

// The listing's PCI labels are another NFD's, so a stack with its own NFD waits for its own label.
func TestPlacementOnMixedOperatingSystems(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Inline(t, `{profile: rhel, nvidia: {}}`), "mixed-os")
	want := placement{
		"cp-1": {worker}, "win-1": nil,
		"rhel8-gpu-1": {worker}, "rhel9-gpu-1": {worker}, "ubuntu-gpu-1": {worker}, "ubuntu-arm-gpu-1": {worker},
	}
	c.RequirePlacement(want)

	for _, node := range []string{"rhel8-gpu-1", "rhel9-gpu-1", "ubuntu-gpu-1", "ubuntu-arm-gpu-1"} {
		c.Label(node, labels{nvidiaPresent: "true"})
	}
	want["rhel8-gpu-1"] = []string{worker, driver, toolkit, plugin, gfd, validator}
	want["rhel9-gpu-1"] = []string{worker, driver, toolkit, plugin, gfd, validator}
	c.RequirePlacement(want)
}

// A single-node cluster, or one whose workers are all tainted GPU nodes, must still get its labels.
func TestNFDDeploymentsRunWhereEveryNodeIsTainted(t *testing.T) {
	t.Parallel()
	for _, only := range []string{"rhel-cp-1", "rhel-a100-1"} {
		t.Run(only, func(t *testing.T) {
			t.Parallel()
			c := controlplane.New(t)
			c.AddNodes("rhel9-a100")
			c.Kubectl(nil, "delete", "nodes", "--selector=kubernetes.io/hostname!="+only)
			c.Apply(stack.Example(t, "rhel"))

			assert.Equal(t, only, c.BoundPod("nfd-master", controlplane.AnyNode).Spec.NodeName)
			assert.Equal(t, only, c.BoundPod("nfd-gc", controlplane.AnyNode).Spec.NodeName)
		})
	}
}

// driverImage returns the image of the container that loads the driver.
func driverImage(t *testing.T, pod *corev1.Pod) string {
	t.Helper()
	i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == driver })
	require.NotEqual(t, -1, i, "pod %s has no container %s", pod.Name, driver)
	return pod.Spec.Containers[i].Image
}
