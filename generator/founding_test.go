package generator_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// These are the public failures that gpuloom was made to prevent. The tests of
// the same names in e2e show them on a control plane and under BusyBox.

// NVIDIA/gpu-operator#2239: v1.12.6 was read as a number, then pod security refused NFD's worker.
func TestFounding1TalosVersionAndPodSecurity(t *testing.T) {
	stack := Example(t, "talos-nvidia")
	namespace := Get[corev1.Namespace](stack, "Namespace", "gpu-system")
	for _, mode := range []string{"enforce", "warn", "audit"} {
		assert.Equal(t, "privileged", namespace.Labels["pod-security.kubernetes.io/"+mode])
	}
	assert.Equal(t, []string{"nfd-worker"}, stack.On(Node("node-role.kubernetes.io/control-plane:NoSchedule")))
	for _, version := range []string{"v1.12.6", "v1.13.9"} {
		assert.Equal(t, []string{"nfd-worker", "nvidia-device-plugin", "nvidia-gfd", "nvidia-validator"},
			stack.On(Node(NVIDIA, OS("talos", version))), version)
	}
}

// On EKS the module loads a minute after boot, and the validator asked the host only once.
func TestFounding2EveryPodAsksTheHostItself(t *testing.T) {
	for _, example := range []string{"eks-al2023", "rhel"} {
		stack := Example(t, example)
		for _, name := range []string{"nvidia-device-plugin", "nvidia-gfd", "nvidia-validator"} {
			assert.Equal(t, "wait-for-driver", stack.Pod(name).InitContainers[0].Name)
			assert.Equal(t, "/usr/bin/nvidia-smi", stack.Env(name, "wait-for-driver")["HOST_SMI_PATHS"])
			assert.Contains(t, stack.Container(name, "wait-for-driver").VolumeMounts, corev1.VolumeMount{
				Name: "host-root", MountPath: "/host", ReadOnly: true, MountPropagation: new(corev1.MountPropagationHostToContainer),
			}, "EKS mounts the driver over /usr/bin after pods have started")
		}
	}
}

// eksctl-io/eksctl#8859: the plugin ran on CPU nodes, and the proposed selector missed older GPU nodes.
func TestFounding3PluginOnGPUNodesOnly(t *testing.T) {
	stack := Example(t, "eks-al2023")
	taints := "nvidia.com/gpu:NoSchedule dedicated:NoSchedule"
	assert.Equal(t, []string{"nfd-worker"}, stack.On(Node(taints)), "an unlabelled GPU node gets the worker that will label it")
	assert.Contains(t, stack.On(Node(taints, NVIDIA, OS("amzn", "2023"))), "nvidia-device-plugin")
	assert.Equal(t, []string{"nfd-worker"}, stack.On(Node(OS("amzn", "2023"))))
}

// GPU Operator 24.6.0 lacked a permission on OpenShift 4.15, and nothing in Git showed it.
func TestFounding4OpenShiftPermissions(t *testing.T) {
	for example, want := range map[string]struct{ os, image string }{
		"openshift-4.15": {OS("rhcos", "4.15"), "nvcr.io/nvidia/driver:550.90.07-rhcos4.15"},
		"openshift":      {OS("rhel", "9.6"), "nvcr.io/nvidia/driver:580.178.04-rhel9.6"},
	} {
		stack := Example(t, example)
		assert.Equal(t, []string{want.image}, driverImages(stack, Node("feature.node.kubernetes.io/pci-10de.present=true", want.os)))
		for name, template := range stack.Templates() {
			assert.Contains(t, grants(stack),
				grant{template.Spec.ServiceAccountName, "namespace", "securitycontextconstraints.security.openshift.io privileged", "use"}, name)
			assert.Equal(t, "privileged", template.Annotations["openshift.io/required-scc"], name)
		}
		assert.False(t, slices.ContainsFunc(grants(stack), func(g grant) bool { return g.resource == "configmaps" }))
	}
}

// On Talos an Arc card was labelled, but its plugin needed an operator and was refused by pod security.
func TestFounding5IntelPluginWithoutAnOperator(t *testing.T) {
	for _, example := range []string{"talos-intel", "talos-intel-existing-nfd"} {
		stack := Example(t, example)
		assert.Contains(t, stack.On(Node(Intel, OS("talos", "v1.8.2"))), "intel-device-plugin")
		assert.NotContains(t, stack.On(Node("feature.node.kubernetes.io/pci-8086.present=true", OS("talos", "v1.8.2"))),
			"intel-device-plugin", "any Intel NIC gives that label")
		assert.Equal(t, "privileged", Get[corev1.Namespace](stack, "Namespace", "gpu-system").Labels["pod-security.kubernetes.io/enforce"])
	}
	assert.Empty(t, Example(t, "talos-intel-existing-nfd").Names("CustomResourceDefinition"))
}
