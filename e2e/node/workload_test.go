package node

import (
	"regexp"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const gpuResource = "nvidia.com/gpu"

var gpuUUID = regexp.MustCompile(`GPU-[0-9a-f-]+`)

// gpuPod is an unprivileged pod that asks for one GPU.
func gpuPod(command ...string) corev1.PodSpec {
	return corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(1)), Containers: []corev1.Container{{
		Name:      "main",
		Image:     workloadImage,
		Command:   command,
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{gpuResource: resource.MustParse("1")}},
	}}}
}

// runWorkload runs such a pod, and requires it to see exactly one GPU.
func (n *node) runWorkload(name string, runtimeClass *string) {
	n.t.Helper()
	pod := gpuPod("nvidia-smi", "-L")
	pod.RuntimeClassName = runtimeClass
	n.startPod(name, pod)
	listing := containerLog(n.awaitSuccess(name), "main")
	require.Len(n.t, gpuUUID.FindAllString(listing, -1), 1, listing)
}
