//go:build full

package node

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestGuestRebootsWithAnOldPodAndALateModule(t *testing.T) {
	const oldPodUID = "/var/old-pod"
	today := toolkitStack(t, "containerd")
	released := oldPod(t, "containerd").With(t, stack.Released(t, "scripts"))
	// On this containerd the first release's toolkit works.
	onGuest(t, ubuntu.with(containerdSetup{Release: containerdNewest, Version: 3}), today, func(n *node) {
		n.insertModule()
		run(t, exec.Command("/sbin/modprobe", "nvidia-uvm"))
		n.Apply(released)
		n.awaitOffered(2)
		old := n.awaitReady(toolkit)
		require.Contains(t, n.read(nvidiaDropIn), "version = 4")

		t.Log("gpuloom is updated, which leaves the toolkit's pod as it is")
		n.Apply(today)
		tree{t, "/"}.write(oldPodUID, []byte(old.UID))
		n.Kubectl(nil, "rollout", "status", "--namespace=gpu-system", "daemonset/"+plugin)
	}, func(n *node) {
		t.Log("after the reboot, the driver's module is late")
		require.NotContains(t, n.read("/proc/modules"), "nvidia")
		n.awaitOffered(0)
		n.awaitPod(toolkit, "to wait for the driver again", func(pod *corev1.Pod) error {
			if status := pod.Status.InitContainerStatuses[0]; status.RestartCount == 0 || status.State.Running == nil {
				return fmt.Errorf("its wait is %v", status.State)
			}
			return nil
		})

		n.insertModule()
		n.awaitOffered(2)
		n.awaitReady(validator)
		old := n.awaitReady(toolkit)
		assert.EqualValues(t, n.read(oldPodUID), old.UID)
		assert.Nil(t, old.Spec.Containers[0].ReadinessProbe, "it is the first release's pod")
		assert.Contains(t, n.read("/proc/modules"), "nvidia_uvm ", "the pod has loaded this")
		assert.Contains(t, n.read(nvidiaDropIn), "version = 3", "the new script has replaced the drop-in")
		n.runWorkload("after-the-reboot", new("nvidia"))
	})
}

// insertModule loads the stand-in for NVIDIA's main module into the guest's kernel, and makes its device nodes.
func (n *node) insertModule() {
	run(n.t, exec.Command("/sbin/modprobe", "nvidia"))
	for name, minor := range map[string]uint32{"nvidia0": 0, "nvidia1": 1, "nvidiactl": 255} {
		path := "/dev/" + name
		require.NoError(n.t, errors.Join(unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(195, minor))), unix.Chmod(path, 0o666)))
	}
}
