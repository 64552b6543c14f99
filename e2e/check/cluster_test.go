package check

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func (r report) errors() (ids []string) {
	for _, f := range r.Findings {
		if f.Severity == "error" {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

func TestInitAndCheckOnALiveCluster(t *testing.T) {
	c := controlplane.New(t)
	c.AddNodes("eks-al2023-mixed")
	kubeconfig := "--kubeconfig=" + c.Kubeconfig()

	spec, stderr, status := gpuloom(t, "", "init", "--cluster", kubeconfig)
	require.Zero(t, status, stderr)
	assert.Contains(t, spec, "profile: eks-al2023")
	before := check(t, spec, "-", "--cluster", kubeconfig)
	assert.Len(t, before.Nodes, 4)
	assert.Empty(t, before.errors())

	c.Apply(stack.Example(t, "eks-al2023"))
	assert.Equal(t, before, check(t, spec, "-", "--cluster", kubeconfig), "the stack is not its own rival")

	c.Kubectl(nil, "annotate", "clusterrole", "gpuloom-nfd-master", "meta.helm.sh/release-name=old")
	c.Kubectl([]byte(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nvidia-device-plugin-daemonset, namespace: gpu-system},
		spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
		spec: {tolerations: [{key: nvidia.com/gpu, operator: Exists}], containers: [{name: a, image: a}]}}}}`), "create", "--filename=-")
	assert.Equal(t, []string{"foreign-owner", "other-plugin"}, check(t, spec, "-", "--cluster", kubeconfig).errors())
}

func TestAMissingCRD(t *testing.T) {
	c := controlplane.New(t)
	c.AddNodes("openshift-4.19")
	got := check(t, "", project.Path(t, "examples", "openshift-monitoring"), "--cluster", "--kubeconfig="+c.Kubeconfig())
	assert.Equal(t, []string{"missing-crd", "no-internal-registry"}, got.errors())
}

func TestAForbiddenReadIsNotHealth(t *testing.T) {
	c := controlplane.New(t)
	c.AddNodes("eks-al2023-mixed")
	asReader := []string{"--cluster", "--kubeconfig=" + c.Kubeconfig(), "--as=reader"}

	_, stderr, status := gpuloom(t, "", append([]string{"init"}, asReader...)...)
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "could not check the nodes: the permission to list nodes is missing")

	got := check(t, "", append(asReader, project.Path(t, "examples", "eks-al2023"))...)
	require.Equal(t, []string{"could-not-check"}, got.errors())
	assert.Contains(t, got.Findings[0].Message, "list nodes; list daemonsets.apps")
}

// The DaemonSets stand for the platform's own, which select their nodes by these labels.
func TestThePlatformsDaemonSetsOnALiveCluster(t *testing.T) {
	c := controlplane.New(t)
	kubeconfig := "--kubeconfig=" + c.Kubeconfig()
	for name, off := range map[string]string{"theirs": "false", "ours": "true"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelOSStable: "linux", corev1.LabelHostname: name, "cloud.google.com/gke-nodepool": name,
			"cloud.google.com/gke-accelerator": "nvidia-l4", "gke-no-default-nvidia-gpu-device-plugin": off,
		}}}
		node.Status.NodeInfo.OSImage = "Container-Optimized OS from Google"
		_, err := c.Core.Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		require.NoError(t, err)
		c.Kubectl(nil, "patch", "node", name, `--patch={"spec": {"taints": null}}`)
	}
	add := func(name, off string) {
		c.Kubectl(fmt.Appendf(nil, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %[1]s, namespace: kube-system},
			spec: {selector: {matchLabels: {a: %[1]s}}, template: {metadata: {labels: {a: %[1]s}},
			spec: {nodeSelector: {gke-no-default-nvidia-gpu-device-plugin: %[2]q}, containers: [{name: a, image: a}]}}}}`, name, off), "create", "--filename=-")
	}
	add("nvidia-gpu-device-plugin-small-cos", "false")

	spec, stderr, status := gpuloom(t, "", "init", "--cluster", kubeconfig)
	require.Zero(t, status, stderr)
	assert.Contains(t, spec, "profile: gke")
	assert.Equal(t, []string{"host-driver"}, check(t, spec, "-", "--cluster", kubeconfig).errors())

	add("nvidia-driver-installer", "true")
	got := check(t, spec, "-", "--cluster", kubeconfig)
	assert.Empty(t, got.errors())
	assert.NotContains(t, fmt.Sprint(got.Findings), "other-plugin")
}
