package node

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
)

const (
	noDriver = "nvidia-smi exited 9: the driver is not loaded"
	noPlugin = "the kubelet is not connected to the plugin"

	pluginSwitch = "nvidia.com/gpu.deploy.device-plugin"
)

// breakAndMend takes the node through each outage. One validator container must follow them all.
func (n *node) breakAndMend() {
	first := n.awaitReady(validator)

	n.t.Log("the driver goes and comes back")
	n.unloadDriver()
	n.awaitUnready(noDriver)
	n.loadDriver()
	n.awaitReady(validator)

	// With no driver the plugin cannot start again at once, which would be too quick for the probe to see.
	n.t.Log("the plugin is killed, and leaves its socket behind")
	n.unloadDriver()
	n.killContainer(n.awaitReady(plugin))
	n.awaitUnready(noPlugin)
	require.FileExists(n.t, "/var/lib/kubelet/device-plugins/nvidia-gpu.sock")
	n.loadDriver()
	n.awaitReady(validator)

	n.t.Log("the plugin's pod goes while the driver answers, and comes back under a new kubelet")
	n.Label(nodeName, controlplane.Labels{pluginSwitch: "false"})
	n.awaitOffered(0)
	n.restartKubelet()
	n.awaitUnready(noPlugin)
	n.Label(nodeName, controlplane.Labels{pluginSwitch: "true"})
	n.awaitReady(validator)

	// A new kubelet may call a pod Ready before it has probed it, so Ready alone would prove nothing. The probe
	// gets as far as the driver only when the plugin has registered again.
	n.t.Log("the kubelet restarts under a running plugin")
	running := n.awaitReady(plugin)
	n.unloadDriver()
	n.restartKubelet()
	n.awaitUnready(noDriver)
	n.loadDriver()
	last := n.awaitReady(validator)

	assert.Equal(n.t, containerID(running), containerID(n.awaitReady(plugin)), "the plugin was replaced")
	assert.Equal(n.t, containerID(first), containerID(last), "the validator was replaced")
}

// awaitUnready waits until the validator is unready, and its events give the cause.
func (n *node) awaitUnready(cause string) {
	n.t.Helper()
	n.awaitPod(validator, "to be unready because "+cause, func(pod *corev1.Pod) error {
		if isReady(pod) {
			return errors.New("it is Ready")
		}
		events, err := n.Core.Events(pod.Namespace).List(n.t.Context(), metav1.ListOptions{
			FieldSelector: "reason=Unhealthy,involvedObject.name=" + pod.Name,
		})
		require.NoError(n.t, err)
		var messages []string
		for _, event := range events.Items {
			if strings.Contains(event.Message, cause) {
				return nil
			}
			messages = append(messages, event.Message)
		}
		return fmt.Errorf("its probe said %q", messages)
	})
}

// restartKubelet kills the kubelet, whose containers run on. Only the new one's events are left to see.
func (n *node) restartKubelet() {
	n.kubelet.Stop()
	require.NoError(n.t, n.Core.Events("gpu-system").DeleteCollection(n.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	n.startKubelet()
}

func (n *node) killContainer(pod *corev1.Pod) {
	require.NoError(n.t, n.ctr("tasks", "kill", "--signal=SIGKILL", containerID(pod)))
}

func containerID(pod *corev1.Pod) string {
	return strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
}
