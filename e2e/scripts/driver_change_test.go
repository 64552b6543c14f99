package scripts

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const moduleVersion = "/sys/module/nvidia/version"

func specFor(version string) string {
	return "- hostPath: /run/nvidia/driver/usr/lib64/libcuda.so." + version + "\n"
}

func TestPodsWaitForTheToolkitToDescribeTheNewDriver(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	startDriverContainer(node, answers)
	node.Write(moduleVersion, "595.91.07\n")
	node.Write(toolkitSpec, specFor("580.178.04"))
	wait := node.Pod(stack.Example(t, "rhel"), plugin).Container(waitForDriver).Start()
	wait.AwaitLog("the nvidia-toolkit pod has not finished")

	node.Write(toolkitSpec, specFor("595.91.07"))
	requireSuccess(t, wait.Wait())
}

func TestToolkitRestartsOnceAnotherDriverIsReady(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	startDriverContainer(node, answers)
	node.Write(moduleVersion, "580.178.04\n")
	node.Write(toolkitSpec, specFor("580.178.04"))
	pod := node.Pod(stack.Example(t, "rhel"), toolkit)
	requireSuccess(t, pod.Container(waitForDriver).Run())
	requireSuccess(t, pod.Container(toolkit).ProbeLiveness())

	node.Remove(readyMarker)
	node.Write(moduleVersion, "595.91.07\n")
	requireSuccess(t, pod.Container(toolkit).ProbeLiveness())

	node.Write(readyMarker, "")
	assertProbeFails(t, pod.Container(toolkit).ProbeLiveness(), "another version of the driver")
}

// With eviction on, it would end by lifting anyone's cordon. Here prepare-node has left no kubectl, as in a pod that
// was already past that step when the scripts were updated.
func TestDriverManagerNeverRunsWithEvictionOn(t *testing.T) {
	t.Parallel()
	for _, loaded := range []bool{true, false} {
		node := newNode(t)
		if loaded {
			node.Write(loadedModule, "1")
		}
		container := node.Pod(stack.Example(t, "rhel"), rhel9Driver).Container("driver-manager")
		manager := container.Image.Stub("/usr/bin/driver-manager", reply{})
		result := container.Run()
		requireSuccess(t, result)
		assert.Equal(t, loaded, strings.Contains(result.Log, "this try evicts no pod"))
		assert.Equal(t, []string{"uninstall_driver"}, onlyCall(t, manager).Args)
		assert.Contains(t, onlyCall(t, manager).Env, "ENABLE_GPU_POD_EVICTION=false")
	}
}

func TestNewDriverForgetsWhatTheLastOneLeft(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	startDriverContainer(node, answers)
	node.Write(driverState, "sha256-another\n")
	container := node.Pod(stack.Example(t, "rhel"), rhel9Driver).Container(driver)
	container.Image.Stub(installer, reply{})
	requireSuccess(t, container.Run())
	for _, path := range []string{readyMarker, daemonsStatus, driverState} {
		assert.False(t, node.Exists(path), path)
	}
}

func TestRestartedDriverKeepsItsOwnDigest(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		loadSameDriver(t, r)
		container := r.pod.Container(driver)
		container.Image.Stub("/usr/local/bin/ocp_dtk_entrypoint", reply{})
		requireSuccess(t, container.Run())
		assert.True(t, r.node.Exists(driverState))
	})
}

func TestModulesBuiltForAnotherKernelAreDropped(t *testing.T) {
	t.Parallel()
	eachOpenShiftDriver(t, func(t *testing.T, r rig) {
		share := r.pod.Volume("driver-toolkit-share")
		requireSuccess(t, toolkitFor(r, checkToolkit, kernel(t)).Run())
		share.Write("driver_built", "")
		requireSuccess(t, toolkitFor(r, checkToolkit, kernel(t)).Run())
		assert.True(t, share.Exists("driver_built"), "a reboot into the same kernel needs no new build")

		share.Write(".kernel", "an-earlier-kernel\n")
		requireSuccess(t, toolkitFor(r, checkToolkit, kernel(t)).Run())
		assert.False(t, share.Exists("driver_built"))
	})
}

func TestDriverManagerReloadsAllForALostSidecarModule(t *testing.T) {
	t.Parallel()
	for _, loaded := range []bool{true, false} {
		node := newNode(t)
		node.Write(driverState, "sha256-same\n")
		if loaded {
			node.Mkdir("/sys/module/gdrdrv")
		}
		s := stack.Inline(t, `{profile: openshift, nfd: {mode: existing}, osVersions: ["4.19"], nvidia: {driver: {gdrcopy: true}}}`)
		i := slices.IndexFunc(s.Pods(), func(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Name, driver) })
		container := node.Pod(s, s.Pods()[i].Name).Container("driver-manager")
		container.Image.Stub("/usr/bin/driver-manager", reply{})
		requireSuccess(t, container.Run())
		assert.Equal(t, loaded, node.Exists(driverState))
	}
}
