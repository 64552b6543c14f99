package host

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	// namespace is also where a pod that needs the stack's pull secrets goes.
	namespace = "gpu-system"

	prerequisites = `
apiVersion: v1
kind: Namespace
metadata:
  name: gpu-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: nvidia}
handler: nvidia
`
)

func restrictedCluster(t *testing.T) *controlplane.Cluster {
	c := controlplane.New(t)
	c.Kubectl([]byte(prerequisites), "create", "--filename=-")
	await.Until(t, "the default ServiceAccount", func() error {
		_, err := c.Core.ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	return c
}

func TestRestrictedNamespaceAdmitsEachExamplesTestPods(t *testing.T) {
	c := restrictedCluster(t)
	for _, example := range stack.Examples(t) {
		pods := host(t, "", project.Path(t, "examples", example), "--only", "pod")
		created, warnings := c.Kubectl(pods, "create", "--dry-run=server", "--namespace", namespace, "--filename=-")
		assert.Contains(t, created, "pod/gpu-test-", example)
		assert.Empty(t, warnings, example)
	}
}

func TestEachVendorsDRATestPodIsGivenADevice(t *testing.T) {
	const spec = "{profile: generic, nfd: {mode: existing}, nvidia: {allocation: dra}, intel: {allocation: dra}, amd: {allocation: dra}}"
	c := restrictedCluster(t)
	c.Apply(stack.Inline(t, spec), "--server-side", "--force-conflicts")
	c.AddNode("cpu")
	// These are the attributes on which the vendors' DeviceClasses select.
	for vendor, attributes := range map[string]string{"nvidia": "type: {string: gpu}", "intel": "driver: {string: xe}", "amd": "type: {string: amdgpu}"} {
		c.AddNode(vendor)
		c.Kubectl(fmt.Appendf(nil, `{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: %s}, spec: {driver: gpu.%[1]s.com, nodeName: %[1]s,
  pool: {name: %[1]s, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, attributes: {%s}}]}}`, vendor, attributes), "create", "--filename=-")
	}
	c.Kubectl(host(t, inline(spec), "-", "--only", "pod"), "create", "--namespace", namespace, "--filename=-")
	awaitBound(t, c, map[string]string{"gpu-test-nvidia": "nvidia", "gpu-test-intel": "intel", "gpu-test-amd": "amd"})
}

func TestEachPartOfASplitPoolGetsItsTestPod(t *testing.T) {
	c := restrictedCluster(t)
	c.AddNode("theirs")
	c.AddNode("ours", controlplane.Labels{"gke-no-default-nvidia-gpu-device-plugin": "true"})
	for _, node := range []string{"theirs", "ours"} {
		c.Offer(node, "nvidia.com/gpu", 2)
	}
	c.Kubectl(host(t, "", project.Path(t, "examples", "gke"), "--only", "pod"), "create", "--namespace", namespace, "--filename=-")
	awaitBound(t, c, map[string]string{"gpu-test-nvidia": "ours", "gpu-test-nvidia-host-plugin": "theirs"})
}

// awaitBound waits until each of the named pods is on its node.
func awaitBound(t *testing.T, c *controlplane.Cluster, nodeOf map[string]string) {
	t.Helper()
	for name, node := range nodeOf {
		await.Until(t, name+" to be bound to "+node, func() error {
			pod, err := c.Core.Pods(namespace).Get(t.Context(), name, metav1.GetOptions{})
			require.NoError(t, err)
			if pod.Spec.NodeName != node {
				return fmt.Errorf("its node is %q: %s", pod.Spec.NodeName, controlplane.Unschedulable(pod))
			}
			return nil
		})
	}
}
