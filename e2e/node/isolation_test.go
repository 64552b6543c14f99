package node

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

var gpuDevice = regexp.MustCompile(`/dev/nvidia[0-9]+`)

// countGPUs runs an unprivileged pod for each way to ask for GPUs, and counts the devices that each one gets.
// The image sets NVIDIA_VISIBLE_DEVICES to all, as NVIDIA's do.
func (n *node) countGPUs(round string, runtimeClass *string, ways ...string) map[string]int {
	n.t.Helper()
	for _, way := range ways {
		pod := gpuPod("dash", "-c", "echo /dev/nvidia*")
		pod.RuntimeClassName = runtimeClass
		main := &pod.Containers[0]
		if way != "allocated" {
			main.Resources = corev1.ResourceRequirements{}
		}
		var annotations map[string]string
		if way == "annotation" {
			main.Env = []corev1.EnvVar{{Name: "NVIDIA_VISIBLE_DEVICES", Value: "void"}}
			annotations = map[string]string{"cdi.k8s.io/mine": "management.nvidia.com/gpu=all"}
		}
		n.startAnnotatedPod(round+"-"+way, annotations, pod)
	}
	counts := map[string]int{}
	for _, way := range ways {
		listing := containerLog(n.awaitSuccess(round+"-"+way), "main")
		require.Contains(n.t, listing, "/dev/nvidia")
		counts[way] = len(gpuDevice.FindAllString(listing, -1))
	}
	return counts
}

// The layout is GKE's, so that this also shows the real plugin and toolkit at work on a driver in a directory of its own.
func TestIsolation(t *testing.T) {
	l := gke
	l.finish = func(root tree) {
		// containerd then shows NVIDIA's runtime these annotations of a pod, as CRI-O does by itself.
		text, err := os.ReadFile(root.path(containerdConfig))
		require.NoError(t, err)
		root.write(containerdConfig, []byte(strings.Replace(string(text), "options = {", "pod_annotations = ['cdi.k8s.io/*']\noptions = {", 1)))
	}
	open, isolated := stack.Inline(t, "{profile: gke, nvidia: {}}"), stack.Inline(t, "{profile: gke, nvidia: {isolation: true}}")
	onNode(t, l, isolated, func(n *node) {
		n.Label(nodeName, map[string]string{"gke-no-default-nvidia-gpu-device-plugin": "true"})
		n.loadDriver()
		n.Apply(open)
		n.awaitOffered(2)
		n.awaitReady(validator)
		assert.Equal(t, map[string]int{"variable": 2, "annotation": 2}, n.countGPUs("open", new("nvidia"), "variable", "annotation"))

		n.Apply(isolated)
		n.deletePods(toolkit)
		n.awaitLog(toolkit, toolkit, hasHandler)
		t.Log("our own pods start again under isolation")
		for _, component := range []string{plugin, gfd, validator} {
			n.deletePods(component)
		}
		for _, component := range []string{plugin, gfd, validator} {
			assert.Zero(t, restarts(n.awaitReady(component)), component)
		}
		n.awaitOffered(2)
		assert.Equal(t, map[string]int{"variable": 0, "annotation": 0, "allocated": 1},
			n.countGPUs("isolated", new("nvidia"), "variable", "annotation", "allocated"))
		n.runWorkload("with-the-default-handler", nil)
	})
}

func TestIsolationIsRefusedUnderAnotherToolkitAsTheDefault(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.editContainerdConfig(`default_runtime_name = "runc"`, `default_runtime_name = "nvidia-container-runtime"
runtimes.nvidia-container-runtime = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "/usr/bin/nvidia-container-runtime"}}`)
		h.startContainerd()
		files := h.hostFiles()
		s := stack.Inline(t, "{profile: ubuntu, nvidia: {isolation: true, driver: {mode: preinstalled}, toolkit: {mode: container}}}")
		assert.Contains(t, h.newToolkitPod(s).start().failure(), "its default handler, nvidia-container-runtime, runs another NVIDIA toolkit")
		assert.Equal(t, files, h.hostFiles())
	})
}
