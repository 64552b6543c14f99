package cluster

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/nfd"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// Talos's pod security refused NFD's worker, so no node had labels.
func TestFounding1TalosGetsLabelsAndKeepsItsPodsOverAnUpgrade(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "talos-nvidia"), "talos-nvidia-no-nfd")
	// The hand-set gpu.present is not enough: the OS is still unknown.
	c.RequirePlacement(placement{"talos-cp-1": {worker}, "talos-gpu-1": {worker}})

	discovery := nfd.Start(t, c)
	boot := func(version string) {
		discovery.Discover(nfd.Hosts{
			"talos-cp-1":  {OS: fakehost.Talos(version), PCI: devices{fakehost.IntelNIC, fakehost.BMCVGA}},
			"talos-gpu-1": {OS: fakehost.Talos(version), PCI: devices{fakehost.BMCVGA, fakehost.NVIDIAT4}},
		})
	}
	want := placement{"talos-cp-1": {worker}, "talos-gpu-1": {worker, plugin, gfd, validator}}
	boot("v1.12.6")
	c.RequirePlacement(want)
	before := c.BoundPod(plugin, "talos-gpu-1")

	boot("v1.13.0")
	require.Equal(t, "v1.13.0", c.Labels("talos-gpu-1")[osVersion])
	c.RequirePlacement(want)
	assert.Equal(t, before.UID, c.BoundPod(plugin, "talos-gpu-1").UID, "the upgrade replaced the plugin's pod")
	c.AssertNothingForbidden("nfd-master", worker)
}

// A plugin with no selector crash-looped on CPU nodes, and the proposed selector missed older GPU nodes.
func TestFounding3EveryGPUNodeAndNoCPUNodeGetsAPlugin(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "eks-al2023"), "eks-al2023-mixed")
	c.RequirePlacement(placement{eksCPU1: {worker}, eksCPU2: {worker}, eksLabelledGPU: {worker}, eksUnlabelledGPU: {worker}})

	cpu := fakehost.Host{OS: fakehost.AL2023, PCI: devices{fakehost.IntelNIC, fakehost.BMCVGA}}
	gpu := fakehost.Host{OS: fakehost.AL2023, PCI: devices{fakehost.NVIDIAT4}}
	nfd.Start(t, c).Discover(nfd.Hosts{eksCPU1: cpu, eksCPU2: cpu, eksLabelledGPU: gpu, eksUnlabelledGPU: gpu})

	c.RequirePlacement(placement{
		eksCPU1:          {worker},
		eksCPU2:          {worker},
		eksLabelledGPU:   {worker, plugin, gfd, validator},
		eksUnlabelledGPU: {worker, plugin, gfd, validator},
	})
	c.AssertNothingForbidden("nfd-master", worker)
}

func TestFounding3NoPodGoesWhereItCannotRun(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "eks-al2023"), "eks-special")

	c.RequirePlacement(placement{"windows": nil, "fargate": nil, "auto-mode": nil, "bottlerocket": {worker}, "karpenter": {worker}})
	for _, component := range []string{"nfd-master", "nfd-gc"} {
		assert.NotContains(t, []string{"windows", "fargate"}, c.BoundPod(component, controlplane.AnyNode).Spec.NodeName, component)
	}
}

// An operator's upgrade needed rights that it did not have, and nothing in Git showed it.
func TestFounding4OpenShiftGetsOneDriverOfTheRightTag(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ example, listing, image string }{
		{"openshift-4.15", "openshift-4.15", "nvcr.io/nvidia/driver:550.90.07-rhcos4.15"},
		{"openshift", "openshift-4.19", "nvcr.io/nvidia/driver:580.178.04-rhel9.6"},
	} {
		t.Run(tc.listing, func(t *testing.T) {
			t.Parallel()
			c := install(t, stack.Example(t, tc.example), tc.listing)

			c.RequirePlacement(placement{"ocp-master-0": nil, "ocp-worker-0": nil, "ocp-gpu-0": {driver, toolkit, plugin, gfd, validator}})
			assert.Equal(t, tc.image, driverImage(t, c.BoundPod(driver, "ocp-gpu-0")))
		})
	}
}

func TestFounding4JustThePrivilegedPodsMayUseTheSCC(t *testing.T) {
	t.Parallel()
	stacks := map[string]stack.Stack{"intel": stack.Inline(t, `{profile: openshift, nfd: {mode: install}, intel: {}}`)}
	for _, example := range []string{"openshift-4.15", "openshift", "openshift-pinned", "openshift-preinstalled", "openshift-monitoring"} {
		stacks[example] = stack.Example(t, example)
	}
	for name, s := range stacks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := install(t, s)
			require.True(t, slices.ContainsFunc(s.Pods(), needsHostAccess))

			for _, pod := range s.Pods() {
				assert.Equal(t, needsHostAccess(pod), c.Allowed(pod, authorizationv1.ResourceAttributes{
					Namespace: pod.Namespace, Verb: "use",
					Group: "security.openshift.io", Resource: "securitycontextconstraints", Name: "privileged",
				}), "whether %s may use the SCC", pod.Name)
				assert.False(t, c.Allowed(pod, authorizationv1.ResourceAttributes{Verb: "list", Resource: "configmaps"}),
					"%s may list every ConfigMap", pod.Name)
			}
		})
	}
}

// needsHostAccess tells whether OpenShift's default SCC would refuse the pod.
func needsHostAccess(pod *corev1.Pod) bool {
	privileged := func(c corev1.Container) bool {
		return c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
	}
	return pod.Spec.HostPID || pod.Spec.HostIPC || pod.Spec.HostNetwork ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }) ||
		slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), privileged)
}

// An Arc card was labelled, but no plugin could be installed, so Jellyfin stayed Pending.
func TestFounding5ATranscoderIsBoundToTheArcNode(t *testing.T) {
	t.Parallel()
	const i915 = "gpu.intel.com/i915"
	for example, want := range map[string]placement{
		"talos-intel": {
			"talos-cp-1": {worker}, "talos-worker-1": {worker}, "talos-worker-2": {worker},
			"talos-arc-1": {worker, intelPlugin, intelValidator},
		},
		"talos-intel-existing-nfd": {
			"talos-cp-1": nil, "talos-worker-1": nil, "talos-worker-2": nil,
			"talos-arc-1": {intelPlugin, intelValidator},
		},
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			c := install(t, stack.Example(t, example), "talos-intel-arc")
			c.RequirePlacement(want)

			pods := c.Core.Pods(metav1.NamespaceDefault)
			_, err := pods.Create(t.Context(), &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: "jellyfin", Labels: labels{stack.ComponentLabel: "jellyfin"}},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name:      "jellyfin",
					Image:     "example.invalid/jellyfin",
					Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{i915: resource.MustParse("1")}},
				}}},
			}, metav1.CreateOptions{})
			require.NoError(t, err)
			c.AwaitRefusal("jellyfin", "Insufficient "+i915)

			c.Offer("talos-arc-1", i915, 1)
			assert.Equal(t, "talos-arc-1", c.BoundPod("jellyfin", controlplane.AnyNode).Spec.NodeName)
		})
	}
}
