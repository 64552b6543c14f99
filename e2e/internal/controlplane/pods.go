package controlplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// Placement gives, by node, the component of each DaemonSet pod that is bound there.
type Placement map[string][]string

// RequirePlacement lets the cluster settle, and requires exactly these DaemonSet pods, in any order. Every node
// must be named, with nil for no pods.
func (c *Cluster) RequirePlacement(want Placement) {
	c.t.Helper()
	// The controller watches nodes and DaemonSets apart, so a pass may just miss the latest change to a node.
	const passes = 5
	var got Placement
	for range passes {
		c.Settle()
		if got = c.placement(); maps.EqualFunc(want.sorted(), got, slices.Equal) {
			break
		}
	}
	require.Equal(c.t, want.sorted(), got)
}

func (c *Cluster) placement() Placement {
	nodes, err := c.Core.Nodes().List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	got := Placement{}
	for _, node := range nodes.Items {
		got[node.Name] = nil
	}
	for _, pod := range c.Pods() {
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind == "DaemonSet" {
			got[pod.Spec.NodeName] = append(got[pod.Spec.NodeName], pod.Labels[stack.ComponentLabel])
		}
	}
	return got.sorted()
}

func (p Placement) sorted() Placement {
	sorted := Placement{}
	for node, components := range p {
		sorted[node] = slices.Sorted(slices.Values(components))
	}
	return sorted
}

// AnyNode lets BoundPod find a pod wherever the scheduler has put it.
const AnyNode = ""

// BoundPod waits for a component to have exactly one live pod on a node, and returns it.
func (c *Cluster) BoundPod(component, node string) *corev1.Pod {
	c.t.Helper()
	var found []corev1.Pod
	await.Until(c.t, fmt.Sprintf("one %s pod on node %q", component, node), func() error {
		found = slices.DeleteFunc(c.Pods(), func(pod corev1.Pod) bool {
			return pod.Labels[stack.ComponentLabel] != component || pod.DeletionTimestamp != nil ||
				pod.Spec.NodeName == "" || (node != AnyNode && pod.Spec.NodeName != node)
		})
		if len(found) != 1 {
			return fmt.Errorf("%d are bound", len(found))
		}
		return nil
	})
	return &found[0]
}

// AwaitRefusal waits until the scheduler has refused a component's pod for a reason that holds the text.
func (c *Cluster) AwaitRefusal(component, reason string) {
	c.t.Helper()
	await.Until(c.t, fmt.Sprintf("the scheduler to refuse a %s pod with %q", component, reason), func() error {
		var reasons []string
		for _, pod := range c.Pods() {
			if pod.Labels[stack.ComponentLabel] != component {
				continue
			}
			if strings.Contains(Unschedulable(&pod), reason) {
				return nil
			}
			reasons = append(reasons, Unschedulable(&pod))
		}
		return fmt.Errorf("its reasons are %q", reasons)
	})
}

// Pods returns every pod as it is now, unbound and Terminating ones included.
func (c *Cluster) Pods() []corev1.Pod {
	c.t.Helper()
	list, err := c.Core.Pods(metav1.NamespaceAll).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return list.Items
}

// Unschedulable returns the scheduler's reason for not binding a pod, or "" if it has given none.
func Unschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return ""
}
