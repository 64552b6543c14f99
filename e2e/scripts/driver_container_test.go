package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWaitHoldsUntilTheDriverContainerIsReady(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, containerMode, func(t *testing.T, r rig) {
		smi := r.node.Stub(containerSMI, answers)
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog("driver container: no nvidia-driver pod is ready on this node")

		r.node.Write(daemonsStatus, "NotReady\n")
		r.node.Write(readyMarker, "")
		wait.AwaitLog("driver container: its daemons are still starting")
		require.Empty(t, smi.Calls())

		r.node.Write(daemonsStatus, "Ready\n")
		requireSuccess(t, wait.Wait())
		assert.Len(t, smi.Calls(), 1)
	})
}

func TestStaleMarkerWithNoDriverRootIsNoProof(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, containerMode, func(t *testing.T, r rig) {
		r.node.Write(readyMarker, "")
		r.node.Mkdir("/run/nvidia/driver")

		result := r.pod.Container(waitForDriver).ShortenWait(1).Run()

		assertFailure(t, result, "driver container: /usr/bin/nvidia-smi exited 127", "host: there is no nvidia-smi")
	})
}

func TestStaleMarkerWithADeadDriverHoldsTheWait(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, containerMode, func(t *testing.T, r rig) {
		smi := startDriverContainer(r.node, notLoaded)
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog("driver container: /usr/bin/" + notLoadedCause)
		awaitCalls(wait, smi, 1)

		failed := smi.Set(answers)

		requireSuccess(t, wait.Wait())
		assert.Len(t, smi.Calls(), failed+1)
	})
}

func TestStaleMarkerDoesNotHideTheHostsDriver(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, containerMode, func(t *testing.T, r rig) {
		startDriverContainer(r.node, notLoaded)
		smi := r.node.Stub(hostSMI, answers)

		requireSuccess(t, r.pod.Container(waitForDriver).Run())
		assert.Len(t, smi.Calls(), 1)
	})
}

func TestEveryPodButTheToolkitsWaitsForTheToolkit(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, containerMode, func(t *testing.T, r rig) {
		r.node.Remove(toolkitSpec)
		smi := startDriverContainer(r.node, answers)
		wait := r.pod.Container(waitForDriver).Start()

		if r.workload != toolkit {
			wait.AwaitLog("the driver answers, but the nvidia-toolkit pod has not finished")
			awaitCalls(wait, smi, 1)
			r.node.Write(toolkitSpec, "")
		}

		requireSuccess(t, wait.Wait())
	})
}

func TestNoPodWaitsForAPreinstalledToolkit(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, []string{"talos-nvidia", "eks-al2023"}, func(t *testing.T, r rig) {
		r.node.Remove(toolkitSpec)
		r.node.Stub(r.smiPath, answers)

		requireSuccess(t, r.pod.Container(waitForDriver).ShortenWait(1).Run())
	})
}
