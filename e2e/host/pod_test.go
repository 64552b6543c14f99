package host

import (
	"errors"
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

func TestDRATestPodGetsAClaim(t *testing.T) {
	c := restrictedCluster(t)
	c.Kubectl(host(t, "", project.Path(t, "examples", "dra"), "--only", "pod"), "create", "--namespace", namespace, "--filename=-")
	await.Until(t, "the controller to make the pod's claim", func() error {
		pod, err := c.Core.Pods(namespace).Get(t.Context(), "gpu-test-nvidia", metav1.GetOptions{})
		require.NoError(t, err)
		if len(pod.Status.ResourceClaimStatuses) == 0 {
			return errors.New("the pod's status names none")
		}
		return nil
	})
	classes, _ := c.Kubectl(nil, "get", "resourceclaims", "--namespace", namespace, "--output=jsonpath={..deviceClassName}")
	assert.Equal(t, "gpu.nvidia.com", classes)
}
