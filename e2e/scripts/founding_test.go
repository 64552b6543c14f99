package scripts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
)

// On EKS the module loads a minute after boot. The GPU Operator's validator probed the host once, and then waited
// for ever for a driver container. On RHEL there is a driver DaemonSet, but it skips such a node.
var founding2 = []string{"eks-al2023", "rhel"}

func TestFounding2WaitHoldsUntilTheHostsLateDriverAnswers(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, founding2, holdsUntilTheHostAnswers)
}

func TestFounding2WaitEndsAndSaysWhyIfNoDriverEverAnswers(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, founding2, givesUpOnTheHost)
}

func holdsUntilTheHostAnswers(t *testing.T, r rig) {
	smi := r.node.Stub(r.smiPath, notLoaded)
	wait := r.pod.Container(waitForDriver).Start()
	wait.AwaitLog(notLoadedCause)
	awaitCalls(wait, smi, 2)
	awaitBriskPass(wait, smi)
	require.True(t, wait.Running())

	failed := smi.Set(answers)

	requireSuccess(t, wait.Wait())
	assert.Len(t, smi.Calls(), failed+1, "the first probe that is answered must end the wait")
}

// awaitBriskPass waits for two probes under 2 s apart. Load can only slow a pass, so one such pair proves the pace.
func awaitBriskPass(wait *kubelet.Process, smi *kubelet.Stub) {
	wait.Await("two probes within 2 s", func() bool {
		calls := smi.Calls()
		for i := 1; i < len(calls); i++ {
			if calls[i].At.Sub(calls[i-1].At) < 2*time.Second {
				return true
			}
		}
		return false
	})
}

func givesUpOnTheHost(t *testing.T, r rig) {
	r.node.Stub(r.smiPath, notLoaded)
	start := time.Now()

	result := r.pod.Container(waitForDriver).ShortenWait(3).Run()

	assertFailure(t, result, "gave up waiting for the driver after 3 s", "host: "+r.smiPath+" exited 9: NVIDIA-SMI has failed")
	// The script counts whole seconds.
	assert.Greater(t, time.Since(start), 2*time.Second)
}
