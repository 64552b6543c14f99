package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
)

const (
	prepareNode = "prepare-node"
	deploy      = "nvidia.com/gpu.deploy."
	readsLabels = ".metadata.labels}}"
)

// withKubectl runs copy-shell, and returns prepare-node in an image that holds nothing but a stub kubectl.
func withKubectl(t *testing.T, r rig, kubectl reply) (*kubelet.Container, *kubelet.Stub) {
	t.Helper()
	requireSuccess(t, r.pod.Container("copy-shell").Run())
	container := r.pod.Container(prepareNode)
	return container, container.Image.Stub("/bin/kubectl", kubectl)
}

// writes joins the arguments of every call that is not a read.
func writes(kubectl *kubelet.Stub) (args []string) {
	for _, call := range kubectl.Calls() {
		if call.Args[0] != "get" {
			args = append(args, call.Args...)
		}
	}
	return args
}

func label(labels ...string) []string {
	return append([]string{"label", "node", kubelet.NodeName, "--overwrite"}, labels...)
}

func TestPrepareNodeSetsTheLabelsThatAreMissing(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, containerMode, func(t *testing.T, r rig) {
		// The last is only a longer name.
		set := " " + deploy + "device-plugin  " + deploy + "operator-validator  " + deploy + "container-toolkit-x "
		container, kubectl := withKubectl(t, r, reply{Output: set, OnlyFor: readsLabels})

		requireSuccess(t, container.Run())

		assert.Equal(t, label(
			deploy+"container-toolkit=true", deploy+"gpu-feature-discovery=true",
			deploy+"dcgm-exporter=true", deploy+"mig-manager=true", deploy+"dra-driver=true",
		), writes(kubectl))
	})
}

func TestPrepareNodeWritesNothingIfEveryLabelIsSet(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, []string{"rhel-crio"}, func(t *testing.T, r rig) {
		var set string
		for _, operand := range []string{
			"container-toolkit", "device-plugin", "gpu-feature-discovery", "operator-validator", "dcgm-exporter", "mig-manager", "dra-driver",
		} {
			set += " " + deploy + operand + " "
		}
		container, kubectl := withKubectl(t, r, reply{Output: set, OnlyFor: readsLabels})

		requireSuccess(t, container.Run())
		assert.Empty(t, writes(kubectl))
	})
}

func TestPrepareNodeReportsARefusal(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, []string{"rhel-crio"}, func(t *testing.T, r rig) {
		container, kubectl := withKubectl(t, r, reply{Code: 1, Output: "Forbidden\n", OnlyFor: "get node"})
		assertFailure(t, container.Run(), "cannot get node "+kubelet.NodeName+": Forbidden")

		r.node.Stub(hostSMI, notLoaded)
		kubectl.Set(reply{Code: 1, Output: "Forbidden\n", OnlyFor: "label node"})
		assertFailure(t, container.Run(), "cannot label node "+kubelet.NodeName+": Forbidden")
	})
}

// Success would let the driver manager install a second driver.
func TestPrepareNodeNeverSucceedsOnAHostWithItsOwnLateDriver(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, containerMode, func(t *testing.T, r rig) {
		smi := r.node.Stub(hostSMI, notLoaded)
		container, kubectl := withKubectl(t, r, reply{})

		running := container.Start()
		running.AwaitLog("waiting for this pod to be removed")
		assert.Equal(t, label(deploy+"driver=pre-installed"), writes(kubectl))
		assertStopsOnSIGTERM(t, running)

		smi.Set(answers)
		result := container.ShortenWait(2).Run()
		assertFailure(t, result, "the host has its own driver (/usr/bin/nvidia-smi)")
		assert.NotContains(t, result.Log, "not found", "copy-shell must bring every program that the wait runs")
		// Debian's shell has date built in, so its absence would not show.
		assert.True(t, r.pod.Volume("shell").Exists("date"), "copy-shell must bring date")
	})
}

func TestPrepareNodeStandsAsideForAnAbsoluteLink(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, []string{"rhel-crio"}, func(t *testing.T, r rig) {
		r.node.Stub("/opt/nvidia/bin/nvidia-smi", notLoaded)
		r.node.Symlink("/opt/nvidia/bin/nvidia-smi", hostSMI)
		container, kubectl := withKubectl(t, r, reply{})

		assertFailure(t, container.ShortenWait(1).Run(), "the host has its own driver")
		assert.Equal(t, label(deploy+"driver=pre-installed"), writes(kubectl))
	})
}

func TestPrepareNodeStopsOnSIGTERMWhileKubectlHangs(t *testing.T) {
	t.Parallel()
	eachPodWith(t, prepareNode, []string{"rhel-crio"}, func(t *testing.T, r rig) {
		container, kubectl := withKubectl(t, r, hangs)
		running := container.Start()
		running.Await("kubectl", kubectl.Called)

		assertStopsOnSIGTERM(t, running)
	})
}
