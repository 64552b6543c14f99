package controlplane

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// Labels are a node's labels.
type Labels map[string]string

// AddNodes creates the nodes of the listings e2e/testdata/nodes/NAME.yaml.
func (c *Cluster) AddNodes(listings ...string) {
	c.t.Helper()
	for _, listing := range listings {
		data, err := os.ReadFile(project.Path(c.t, "e2e", "testdata", "nodes", listing+".yaml"))
		require.NoError(c.t, err)
		var nodes corev1.NodeList
		require.NoError(c.t, yaml.UnmarshalStrict(data, &nodes))
		for _, node := range nodes.Items {
			_, err := c.Core.Nodes().Create(c.t.Context(), &node, metav1.CreateOptions{})
			require.NoError(c.t, err)
		}
	}
}

// AddNode creates a Ready Linux node that has no taints, and these labels beside a kubelet's own.
func (c *Cluster) AddNode(name string, labels ...Labels) {
	c.t.Helper()
	all := Labels{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	for _, some := range labels {
		maps.Copy(all, some)
	}
	room := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("8"),
		corev1.ResourceMemory: resource.MustParse("32Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	_, err := c.Core.Nodes().Create(c.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: all},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
}

// Labels returns a node's labels.
func (c *Cluster) Labels(node string) Labels {
	c.t.Helper()
	live, err := c.Core.Nodes().Get(c.t.Context(), node, metav1.GetOptions{})
	require.NoError(c.t, err)
	return live.Labels
}

// Label sets labels on a node in one write.
func (c *Cluster) Label(node string, labels Labels) {
	c.t.Helper()
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
	require.NoError(c.t, err)
	_, err = c.Core.Nodes().Patch(c.t.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(c.t, err)
}

// AwaitLabels waits until a node has at least these labels.
func (c *Cluster) AwaitLabels(node string, want Labels) {
	c.t.Helper()
	await.Until(c.t, "labels on "+node, func() error {
		labels := c.Labels(node)
		for key, value := range want {
			if got, ok := labels[key]; !ok || got != value {
				return fmt.Errorf("no %s=%s among %v", key, value, labels)
			}
		}
		return nil
	})
}

// Offer advertises a resource on a node, as its kubelet does once a device plugin has registered.
func (c *Cluster) Offer(node string, name corev1.ResourceName, count int64) {
	c.t.Helper()
	offered, err := json.Marshal(corev1.ResourceList{name: *resource.NewQuantity(count, resource.DecimalSI)})
	require.NoError(c.t, err)
	_, err = c.Core.Nodes().PatchStatus(c.t.Context(), node,
		fmt.Appendf(nil, `{"status": {"capacity": %s, "allocatable": %[1]s}}`, offered))
	require.NoError(c.t, err)
}
