package node

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// awaitPod waits until a component has a pod, not on its way out, that passes the check.
func (n *node) awaitPod(component, what string, check func(*corev1.Pod) error) *corev1.Pod {
	n.t.Helper()
	var found *corev1.Pod
	n.await(component+" "+what, func() error {
		for _, pod := range n.Pods() {
			if pod.Labels[stack.ComponentLabel] == component && pod.DeletionTimestamp == nil {
				found = &pod
				return check(found)
			}
		}
		return fmt.Errorf("%s has no pod", component)
	})
	return found
}

func (n *node) awaitReady(component string) *corev1.Pod {
	n.t.Helper()
	return n.awaitPod(component, "to be Ready", func(pod *corev1.Pod) error {
		if !isReady(pod) {
			return fmt.Errorf("it is %s and not Ready", pod.Status.Phase)
		}
		return nil
	})
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func restarts(pod *corev1.Pod) (count int32) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		count += status.RestartCount
	}
	return count
}

func (n *node) offered() int64 {
	live, err := n.Core.Nodes().Get(n.t.Context(), nodeName, metav1.GetOptions{})
	require.NoError(n.t, err)
	quantity := live.Status.Allocatable[gpuResource]
	return quantity.Value()
}

func (n *node) awaitOffered(want int64) {
	n.t.Helper()
	n.await(fmt.Sprintf("the node to offer %d GPUs", want), func() error {
		if got := n.offered(); got != want {
			return fmt.Errorf("it offers %d", got)
		}
		return nil
	})
}

func (n *node) awaitLabels(want map[string]string) {
	n.t.Helper()
	n.await("the node's labels", func() error {
		labels := n.Labels(nodeName)
		for key, value := range want {
			if labels[key] != value {
				return fmt.Errorf("no %s=%s among %v", key, value, labels)
			}
		}
		return nil
	})
}

// containerLog returns what a container wrote on its first run, each line behind the runtime's prefix.
func containerLog(pod *corev1.Pod, container string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/var/log/pods/%s_%s_%s/%s/0.log", pod.Namespace, pod.Name, pod.UID, container))
	return string(data) // It is empty until the container starts.
}

// report shows what a failed test would otherwise take with it.
func (n *node) report() {
	const keep = 12
	logs, _ := filepath.Glob("/var/log/pods/*/*/*.log")
	for _, path := range append(logs, "/var/log/containerd.log", "/var/log/kubelet.log") {
		data, _ := os.ReadFile(path)
		lines := strings.SplitAfter(string(data), "\n")
		n.t.Logf("%s:\n%s", path, strings.Join(lines[max(0, len(lines)-keep):], ""))
	}
	events, err := n.Core.Events(metav1.NamespaceAll).List(context.Background(), metav1.ListOptions{FieldSelector: "type=Warning"})
	require.NoError(n.t, err)
	latest := map[string]string{}
	for _, event := range events.Items {
		if event.Reason != "MissingClusterDNS" {
			latest[event.InvolvedObject.Name+": "+event.Reason] = event.Message
		}
	}
	for _, about := range slices.Sorted(maps.Keys(latest)) {
		n.t.Logf("%s: %s", about, latest[about])
	}
}
