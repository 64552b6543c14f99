package node

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// startPod creates a pod that runs once. The other methods know it as a component of that name.
func (n *node) startPod(name string, spec corev1.PodSpec) {
	n.t.Helper()
	n.startAnnotatedPod(name, nil, spec)
}

func (n *node) startAnnotatedPod(name string, annotations map[string]string, spec corev1.PodSpec) {
	n.t.Helper()
	spec.RestartPolicy = corev1.RestartPolicyNever
	_, err := n.Core.Pods(metav1.NamespaceDefault).Create(n.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{stack.ComponentLabel: name}, Annotations: annotations},
		Spec:       spec,
	}, metav1.CreateOptions{})
	require.NoError(n.t, err)
}

func (n *node) awaitSuccess(component string) *corev1.Pod {
	n.t.Helper()
	return n.awaitPod(component, "to finish", func(pod *corev1.Pod) error {
		require.NotEqual(n.t, corev1.PodFailed, pod.Status.Phase, "%s %v", pod.Status.Message, pod.Status.ContainerStatuses)
		if pod.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
}

// awaitLog waits until a container of the component has written the text on its first run.
func (n *node) awaitLog(component, container, text string) *corev1.Pod {
	n.t.Helper()
	return n.awaitPod(component, fmt.Sprintf("to say %q", text), func(pod *corev1.Pod) error {
		if said := containerLog(pod, container); !strings.Contains(said, text) {
			return fmt.Errorf("it said %q", said)
		}
		return nil
	})
}

func (n *node) deletePods(component string) {
	n.t.Helper()
	for _, pod := range n.Pods() {
		if pod.Labels[stack.ComponentLabel] == component {
			require.NoError(n.t, n.Core.Pods(pod.Namespace).Delete(n.t.Context(), pod.Name, metav1.DeleteOptions{}))
		}
	}
}
