package scripts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWaitEndsAtTheFirstProbeOfAnEarlyDriver(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, everyProfile, func(t *testing.T, r rig) {
		smi := r.node.Stub(r.smiPath, answers)

		result := r.pod.Container(waitForDriver).Run()

		requireSuccess(t, result)
		assert.Equal(t, "done waiting for the driver\n", result.Log)
		assert.Equal(t, []string{"-L"}, onlyCall(t, smi).Args)
	})
}

func TestLateAndAbsentDriversOnTheOtherProfiles(t *testing.T) {
	t.Parallel()
	others := []string{"talos-nvidia", "openshift-pinned"}
	for name, test := range map[string]func(*testing.T, rig){"late": holdsUntilTheHostAnswers, "never": givesUpOnTheHost} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachPodWith(t, waitForDriver, others, test)
		})
	}
}

func TestWaitFindsAnSMIThatAppearsLate(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, everyProfile, func(t *testing.T, r rig) {
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog("host: there is no nvidia-smi at " + r.smiPath)

		smi := r.node.Stub(r.smiPath, answers)

		requireSuccess(t, wait.Wait())
		assert.Len(t, smi.Calls(), 1)
	})
}

func TestWaitGivesUpOnAHostWithNoSMI(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, everyProfile, func(t *testing.T, r rig) {
		result := r.pod.Container(waitForDriver).ShortenWait(1).Run()

		assertFailure(t, result, "gave up waiting for the driver", "there is no nvidia-smi at "+r.smiPath)
	})
}

func TestWaitFollowsAnAbsoluteLinkInsideTheHost(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, everyProfile, func(t *testing.T, r rig) {
		smi := r.node.Stub("/opt/nvidia/bin/nvidia-smi", answers)
		r.node.Symlink("/opt/nvidia/bin/nvidia-smi", r.smiPath)

		requireSuccess(t, r.pod.Container(waitForDriver).Run())
		assert.Len(t, smi.Calls(), 1)
	})
}

func TestWaitLogsEachCauseOnce(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, []string{"eks-al2023"}, func(t *testing.T, r rig) {
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog("there is no nvidia-smi")
		smi := r.node.Stub(hostSMI, notLoaded)
		awaitCalls(wait, smi, 3)
		smi.Set(answers)

		assert.Equal(t, []string{
			"waiting for the driver: host: there is no nvidia-smi at /usr/bin/nvidia-smi",
			"waiting for the driver: host: /usr/bin/nvidia-smi exited 9: NVIDIA-SMI has failed ",
			"done waiting for the driver",
		}, strings.Split(strings.TrimSpace(wait.Wait().Log), "\n"))
	})
}

func TestWaitEndsThoughSMIHangs(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, founding2, func(t *testing.T, r rig) {
		r.node.Stub(r.smiPath, hangs)

		result := r.pod.Container(waitForDriver).ShortenWait(1).Run()

		assertFailure(t, result, "gave up waiting for the driver", r.smiPath+" hung for 10 s")
	})
}

func TestWaitRecoversFromAHungSMI(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, founding2, func(t *testing.T, r rig) {
		smi := r.node.Stub(r.smiPath, hangs)
		wait := r.pod.Container(waitForDriver).Start()
		wait.Await("the first probe", smi.Called)

		hung := smi.Set(answers)

		result := wait.Wait()
		requireSuccess(t, result)
		assert.Contains(t, result.Log, r.smiPath+" hung for 10 s")
		assert.Len(t, smi.Calls(), hung+1)
	})
}

func TestWaitStopsOnSIGTERMBetweenProbes(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, everyProfile, func(t *testing.T, r rig) {
		r.node.Stub(r.smiPath, notLoaded)
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog(notLoadedCause)

		assertStopsOnSIGTERM(t, wait)
	})
}

func TestWaitStopsOnSIGTERMWithoutSittingOutAHungSMI(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, founding2, func(t *testing.T, r rig) {
		smi := r.node.Stub(r.smiPath, hangs)
		wait := r.pod.Container(waitForDriver).Start()
		wait.Await("the first probe", smi.Called)

		assertStopsOnSIGTERM(t, wait)
		assert.Empty(t, wait.Log())
	})
}

func TestPreinstalledModeIgnoresADriverContainer(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, []string{"eks-al2023", "rhel-preinstalled"}, func(t *testing.T, r rig) {
		smi := startDriverContainer(r.node, answers)

		assertFailure(t, r.pod.Container(waitForDriver).ShortenWait(1).Run(), "there is no nvidia-smi")
		assert.Empty(t, smi.Calls())
	})
}
