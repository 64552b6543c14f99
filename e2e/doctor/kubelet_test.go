package doctor

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
)

var longAgo = metav1.NewTime(time.Now().Add(-time.Hour))

// podOn waits for the pod whose name starts so.
func (c *clinic) podOn(node, prefix string) (found *corev1.Pod) {
	c.t.Helper()
	await.Until(c.t, prefix+" on "+node, func() error {
		for _, pod := range c.Pods() {
			if strings.HasPrefix(pod.Name, prefix) && pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" && (node == "" || pod.Spec.NodeName == node) {
				found = &pod
				return nil
			}
		}
		return errors.New("there is no such pod")
	})
	return found
}

// heal makes every bound pod Ready.
func (c *clinic) heal() {
	c.Settle()
	for _, pod := range c.Pods() {
		if pod.Spec.NodeName != "" {
			c.hold(&pod, corev1.ContainerStatus{})
		}
	}
}

// hold writes the status of a pod that has got as far as one container. With no container, it is Ready.
func (c *clinic) hold(pod *corev1.Pod, held corev1.ContainerStatus) {
	c.t.Helper()
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: longAgo}}
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &longAgo, QOSClass: pod.Status.QOSClass}
	reached := false
	statusOf := func(container corev1.Container, sound corev1.ContainerState) corev1.ContainerStatus {
		s := corev1.ContainerStatus{State: sound, Ready: true}
		if container.Name == held.Name {
			s, reached = held, true
		} else if status.Phase == corev1.PodPending {
			s = waiting("", "PodInitializing")
		}
		s.Name, s.Image = container.Name, container.Image
		return s
	}
	for _, container := range pod.Spec.InitContainers {
		done := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: longAgo}}
		if status.InitContainerStatuses = append(status.InitContainerStatuses, statusOf(container, done)); reached {
			status.Phase = corev1.PodPending
		}
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, statusOf(container, running))
	}
	require.Equal(c.t, held.Name != "", reached, "%s has no container %s", pod.Name, held.Name)
	ready := map[bool]corev1.ConditionStatus{true: corev1.ConditionFalse, false: corev1.ConditionTrue}[reached]
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: ready, LastTransitionTime: longAgo},
	}
	pod.Status, pod.ResourceVersion = status, ""
	_, err := c.Core.Pods(pod.Namespace).UpdateStatus(c.t.Context(), pod, metav1.UpdateOptions{})
	require.NoError(c.t, err)
}

func waiting(container, reason string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: container, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}
}

func crashed(container, message string) corev1.ContainerStatus {
	status := waiting(container, "CrashLoopBackOff")
	status.RestartCount = 3
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, Message: message}
	return status
}

func stuck(container string) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: container, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: longAgo}}}
}

func (c *clinic) warn(pod *corev1.Pod, reason, message string) {
	_, err := c.Core.Events(pod.Namespace).Create(c.t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: pod.Name + "."},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
}

// serveLog has the API server fetch the node's logs from a server on loopback.
func (c *clinic) serveLog(node, log string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, log) }))
	c.t.Cleanup(server.Close)
	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(c.t, err)
	_, err = c.Core.Nodes().PatchStatus(c.t.Context(), node, fmt.Appendf(nil,
		`{"status": {"addresses": [{"type": "InternalIP", "address": %q}], "daemonEndpoints": {"kubeletEndpoint": {"Port": %s}}}}`, host, port))
	require.NoError(c.t, err)
}
