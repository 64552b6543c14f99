package controlplane

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// History is every change to the cluster's pods since some moment.
type History struct {
	cluster *Cluster
	start   *corev1.PodList
}

// History starts at the present.
func (c *Cluster) History() History {
	c.t.Helper()
	start, err := c.Core.Pods(metav1.NamespaceAll).List(c.t.Context(), metav1.ListOptions{})
	require.NoError(c.t, err)
	return History{cluster: c, start: start}
}

// Most returns, by node, the most pods of these components that were ever bound there at once. A Terminating pod
// counts until it is gone.
func (h History) Most(components ...string) map[string]int {
	h.cluster.t.Helper()
	most, bound := map[string]int{}, map[string]map[types.UID]bool{}
	h.replay(func(pod *corev1.Pod, gone bool) {
		node := pod.Spec.NodeName
		if node == "" || !slices.Contains(components, pod.Labels[stack.ComponentLabel]) {
			return
		}
		if bound[node] == nil {
			bound[node] = map[types.UID]bool{}
		}
		bound[node][pod.UID] = true
		if gone {
			delete(bound[node], pod.UID)
		}
		most[node] = max(most[node], len(bound[node]))
	})
	return most
}

// replay watches from the starting version, which yields each write in the order that etcd took it.
func (h History) replay(see func(pod *corev1.Pod, gone bool)) {
	c := h.cluster
	for _, pod := range h.start.Items {
		see(&pod, false)
	}
	events, err := c.Core.Pods(metav1.NamespaceAll).Watch(c.t.Context(), metav1.ListOptions{ResourceVersion: h.start.ResourceVersion})
	require.NoError(c.t, err)
	defer events.Stop()
	end := c.markPresent()
	for {
		select {
		case event := <-events.ResultChan():
			pod, ok := event.Object.(*corev1.Pod)
			require.True(c.t, ok, "the watch broke off: %v", event.Object)
			if pod.UID == end {
				return
			}
			see(pod, event.Type == watch.Deleted)
		case <-time.After(await.Patience):
			c.t.Fatal("the watch never reached the present")
		}
	}
}

// markPresent creates a pod that is never bound. A watch that has seen it has seen every earlier write.
func (c *Cluster) markPresent() types.UID {
	pod, err := c.Core.Pods(metav1.NamespaceDefault).Create(c.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "marker-"},
		Spec:       corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "marker", Image: "example.invalid/marker"}}},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return pod.UID
}
