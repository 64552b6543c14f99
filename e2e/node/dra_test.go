package node

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	dra       = "nvidia-dra"
	draSwitch = "nvidia.com/gpu.deploy.dra-driver"
)

var talosForDRA = layout{
	os:         fakehost.Talos("v1.13.9"),
	readOnly:   true,
	binDir:     "/usr/local/bin",
	libDir:     "/usr/local/lib",
	containerd: ubuntu.containerd,
	finish: func(root tree) {
		root.link("lib/", "/usr/local/lib64")
		// The hook that the DRA driver installs runs the host's /sbin/ldconfig.
		root.install("/sbin/ldconfig", "/usr/local/sbin/ldconfig")
		root.link("/usr/local/sbin/ldconfig", "/sbin/ldconfig")
		output, err := exec.Command("/sbin/ldconfig", "-r", root.dir, "/usr/local/lib").CombinedOutput()
		require.NoError(root.t, err, "%s", output)
	},
}

func TestDRAOnTalos(t *testing.T) {
	s := stack.Inline(t, "{profile: talos, osVersions: [v1.13.9], nvidia: {allocation: dra}}")
	onNode(t, talosForDRA, s, func(n *node) {
		n.Apply(s)
		n.awaitLog(dra, "wait-for-driver", noDriver)
		n.loadDriver()
		n.awaitDRAWorking()
		job := n.claimGPU("job", 1, talosForDRA.libDir)

		t.Log("the DRA driver's pod is replaced under the job, and the new one releases the claim")
		n.Label(nodeName, controlplane.Labels{draSwitch: "false"})
		n.awaitUnready(noPlugin)
		n.Label(nodeName, controlplane.Labels{draSwitch: "true"})
		n.awaitDRAWorking()
		job.release()
		n.AssertNothingForbidden(dra)
	})
}

func TestDRAWithADriverContainer(t *testing.T) {
	s := stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"], nvidia: {allocation: dra}}`)
	onNode(t, ubuntu.withoutDriver(), s, func(n *node) {
		n.Apply(s)
		n.awaitDRAWorking()
		job := n.claimGPU("job", 1, driverContainerRoot+ubuntu.libDir)

		t.Log("a new driver evicts the pod that holds the claim")
		n.Apply(stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"], nvidia: {allocation: dra, driver: {modules: open}}}`))
		n.deletePods(driver)
		n.awaitManagerFailure("default/job has no controller")
		job.release()
		n.awaitReady(driver)
		n.awaitDRAWorking()
		n.AssertNothingForbidden(dra, driver)
	})
}

// The DRA driver would hand out GPUs on which CUDA cannot work.
func TestDRAWithAHostDriverThatLacksUVM(t *testing.T) {
	s := stack.Inline(t, "{profile: ubuntu, nvidia: {allocation: dra, driver: {mode: preinstalled}}}")
	withToolkit := ubuntu
	withToolkit.lacksToolkit = false
	onNode(t, withToolkit, s, func(n *node) {
		n.loadDriver()
		tree{t, "/"}.write("/proc/devices", []byte(withoutUVM))
		require.NoError(t, os.Remove("/dev/nvidia-uvm"))
		n.Apply(s)
		n.awaitDRAWorking()
		n.claimGPU("job", 0, ubuntu.libDir).release()
		n.AssertNothingForbidden(dra)
	})
}

// awaitDRAWorking requires the DRA driver to come up at the first try, and to publish both GPUs.
func (n *node) awaitDRAWorking() {
	n.t.Helper()
	pod := n.awaitReady(dra)
	assert.Zero(n.t, restarts(pod), "restarts of %s", dra)
	// Ready shows that the startup probe has passed. The other would take minutes to show a failure.
	container := pod.Spec.Containers[0]
	assert.Equal(n.t, container.StartupProbe.ProbeHandler, container.LivenessProbe.ProbeHandler)
	n.awaitPublished()
	n.awaitReady(validator)
}
