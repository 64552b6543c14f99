package node

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	dra       = "nvidia-dra"
	draSwitch = "nvidia.com/gpu.deploy.dra-driver"
)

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

func TestDRAWithADriverContainerAndThenTheHosts(t *testing.T) {
	const driver = "nvidia-driver"
	s := stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"], nvidia: {allocation: dra, toolkit: {mode: preinstalled}}}`)
	// The driver's pod would act on the real kernel.
	s.Objects = slices.DeleteFunc(s.Objects, func(o stack.Object) bool { return o.GetLabels()[stack.ComponentLabel] == driver })
	onNode(t, ubuntuForDRA, s, func(n *node) {
		n.startDriverContainer()
		n.loadDriver()
		n.Apply(s, "--selector="+stack.ComponentLabel+"!="+driver)
		n.awaitDRAWorking()
		n.claimGPU("on-the-container", 1, driverContainerRoot+"/usr/lib64").release()

		n.stopDriverContainer()
		n.deletePods(dra)
		n.awaitDRAWorking()
		n.claimGPU("on-the-host", 0, ubuntuForDRA.libDir).release()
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
