package scripts

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
)

const (
	checkToolkit = "check-driver-toolkit"
	buildToolkit = "driver-toolkit"
	driverState  = "/run/nvidia/nvidia-driver.state"
)

func eachOpenShiftDriver(t *testing.T, test func(*testing.T, rig)) {
	t.Helper()
	eachPodWith(t, checkToolkit, []string{"openshift-pinned"}, test)
}

// kernel is the real one, which is what uname reports in any container.
func kernel(t *testing.T) string {
	t.Helper()
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	require.NoError(t, err)
	return strings.TrimSpace(string(release))
}

func toolkitFor(r rig, container, kernel string) *kubelet.Container {
	c := r.pod.Container(container)
	c.Image.Write("/lib/modules/"+kernel+"/vmlinuz", "")
	return c
}

// shareSources does the driver container's part, and returns the build script.
func shareSources(r rig) *kubelet.Stub {
	share := r.pod.Volume("driver-toolkit-share")
	build := share.Stub("ocp_dtk_entrypoint", reply{})
	share.Write("dir_prepared", "")
	return build
}

// loadSameDriver leaves what this pod's own driver container would: the module, and the digest that it was given.
func loadSameDriver(t *testing.T, r rig) {
	t.Helper()
	container := r.pod.Container(driver)
	program := container.Image.Stub("/usr/local/bin/ocp_dtk_entrypoint", reply{})
	requireSuccess(t, container.Run())
	for _, variable := range onlyCall(t, program).Env {
		if digest, ok := strings.CutPrefix(variable, "DRIVER_CONFIG_DIGEST="); ok {
			r.node.Write(driverState, digest+"\n")
		}
	}
	r.node.Write(loadedModule, "0")
}

func TestDriverToolkitBuildsOnceTheSourcesAreShared(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		requireSuccess(t, toolkitFor(r, checkToolkit, kernel(t)).Run())
		running := toolkitFor(r, buildToolkit, kernel(t)).Start()
		running.AwaitLog("waiting for the driver's sources")

		build := shareSources(r)

		requireSuccess(t, running.Wait())
		assert.Equal(t, []string{"dtk-build-driver"}, onlyCall(t, build).Args)
	})
}

func TestDriverToolkitGivesUpOnSourcesThatNeverCome(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		result := toolkitFor(r, buildToolkit, kernel(t)).ShortenWait(1).Run()

		assertFailure(t, result, "gave up waiting for the driver's sources", "the nvidia-driver container has not copied them")
	})
}

func TestDriverToolkitOfAnotherKernelExits(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T, rig){
		"no driver": func(*testing.T, rig) {},
		"another driver is loaded": func(t *testing.T, r rig) {
			loadSameDriver(t, r)
			r.node.Write(driverState, "sha256-another\n")
		},
		"the same driver was unloaded": func(t *testing.T, r rig) {
			loadSameDriver(t, r)
			r.node.Remove(loadedModule)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachOpenShiftDriver(t, func(t *testing.T, r rig) {
				prepare(t, r)
				build := shareSources(r)

				for _, container := range []string{checkToolkit, buildToolkit} {
					result := toolkitFor(r, container, "another").Run()
					assertFailure(t, result, "lacks the node's kernel "+kernel(t), "nvidia.driver.toolkitImages")
				}
				assert.Empty(t, build.Calls())
			})
		})
	}
}

func TestDriverToolkitOfAnyKernelIdlesWhileTheSameDriverIsLoaded(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		loadSameDriver(t, r)
		requireSuccess(t, toolkitFor(r, checkToolkit, "another").Run())

		running := toolkitFor(r, buildToolkit, "another").ShortenWait(1).Start()
		// An idle script gives no sign to wait for. Load can only make this check weaker, never fail it.
		time.Sleep(4 * time.Second)
		require.True(t, running.Running(), "it must outlast its limit")

		r.node.Remove(loadedModule)
		assertFailure(t, running.Wait(), "lacks the node's kernel")
	})
}

func TestDriverToolkitBuildsIfAskedThoughTheSameDriverIsLoaded(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		loadSameDriver(t, r)
		running := toolkitFor(r, buildToolkit, kernel(t)).Start()

		build := shareSources(r)

		requireSuccess(t, running.Wait())
		assert.Len(t, build.Calls(), 1)
	})
}
