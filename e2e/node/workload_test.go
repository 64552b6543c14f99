package node

import (
	"fmt"
	"regexp"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const gpuResource = "nvidia.com/gpu"

var gpuUUID = regexp.MustCompile(`GPU-[0-9a-f-]+`)

// runWorkload runs an unprivileged pod that asks for one GPU, and requires it to see exactly one.
func (n *node) runWorkload(name string, runtimeClass *string) {
	n.t.Helper()
	_, err := n.Core.Pods(metav1.NamespaceDefault).Create(n.t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{stack.ComponentLabel: name}},
		Spec: corev1.PodSpec{
			RuntimeClassName: runtimeClass,
			RestartPolicy:    corev1.RestartPolicyNever,
			Containers: []corev1.Container{{
				Name:      "list",
				Image:     workloadImage,
				Command:   []string{"nvidia-smi", "-L"},
				Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{gpuResource: resource.MustParse("1")}},
			}},
		},
	}, metav1.CreateOptions{})
	require.NoError(n.t, err)
	pod := n.awaitPod(name, "to finish", func(pod *corev1.Pod) error {
		require.NotEqual(n.t, corev1.PodFailed, pod.Status.Phase, "%s %v", pod.Status.Message, pod.Status.ContainerStatuses)
		if pod.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("it is %s", pod.Status.Phase)
		}
		return nil
	})
	listing := containerLog(pod, "list")
	require.Len(n.t, gpuUUID.FindAllString(listing, -1), 1, listing)
}
