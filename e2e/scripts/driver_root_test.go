package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

var (
	hostRoots = []string{
		"IS_HOST_DRIVER=true",
		"NVIDIA_DRIVER_ROOT=/", "DRIVER_ROOT_CTR_PATH=/host",
		"NVIDIA_DEV_ROOT=/", "DEV_ROOT_CTR_PATH=/host", "WITH_SHUTDOWN_HOST_GPU_CLIENTS=true",
	}
	containerRoots = []string{
		"IS_HOST_DRIVER=false",
		"NVIDIA_DRIVER_ROOT=/run/nvidia/driver", "DRIVER_ROOT_CTR_PATH=/driver-root",
		"NVIDIA_DEV_ROOT=/run/nvidia/driver", "DEV_ROOT_CTR_PATH=/driver-root",
	}
)

func TestADriverInADirectoryOfItsOwn(t *testing.T) {
	t.Parallel()
	const root = "/home/kubernetes/bin/nvidia"
	s := stack.Inline(t, `{profile: own, nvidia: {toolkit: {mode: container}, mig: {strategy: single, layout: all-1g.10gb}},
profiles: [{name: own, nvidia: {driverRoot: `+root+`, smiPaths: [`+root+`/bin/nvidia-smi]}}]}`)
	for workload, program := range map[string]string{plugin: "/usr/bin/nvidia-device-plugin", "nvidia-mig-manager": "/usr/bin/nvidia-mig-manager"} {
		t.Run(workload, func(t *testing.T) {
			t.Parallel()
			node := newNode(t)
			node.Write(toolkitSpec, "")
			smi := node.Stub(root+"/bin/nvidia-smi", reply{Output: "GPU 0: NVIDIA A100\n  MIG 1g.10gb     Device  0:\n"})
			pod := node.Pod(s, workload)
			requireSuccess(t, pod.Container(waitForDriver).Run())
			assert.Contains(t, onlyCall(t, smi).Env, "LD_LIBRARY_PATH="+root+"/lib64")

			container := pod.Container(workload)
			stub := container.Image.Stub(program, reply{})
			requireSuccess(t, container.Run())
			assert.Subset(t, onlyCall(t, stub).Env, []string{
				"NVIDIA_DRIVER_ROOT=" + root, "DRIVER_ROOT_CTR_PATH=/host" + root,
				"NVIDIA_DEV_ROOT=/", "DEV_ROOT_CTR_PATH=/host", "WITH_SHUTDOWN_HOST_GPU_CLIENTS=false",
			})
		})
	}
}

func TestADriverContainerDoesNotGetTheRootOfTheHostsDriver(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	node.Write(toolkitSpec, "")
	smi := startDriverContainer(node, answers)
	pod := node.Pod(stack.Inline(t, `{profile: gke, osVersions: ["24.04"], nvidia: {driver: {mode: container}}}`), plugin)
	requireSuccess(t, pod.Container(waitForDriver).Run())
	assert.Contains(t, onlyCall(t, smi).Env, "LD_LIBRARY_PATH=")

	container := pod.Container(plugin)
	program := container.Image.Stub("/usr/bin/nvidia-device-plugin", reply{})
	requireSuccess(t, container.Run())
	assert.Subset(t, onlyCall(t, program).Env, containerRoots)
}

func TestPluginGetsTheRootsOfTheDriverThatAnswered(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		example, smi string
		want         []string
	}{
		"preinstalled":     {"talos-nvidia", talosSMI, hostRoots},
		"driver container": {"rhel", containerSMI, containerRoots},
		"container mode on a host with its own driver": {"rhel", hostSMI, hostRoots},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := newNode(t)
			node.Write(toolkitSpec, "")
			node.Write(readyMarker, "")
			smi := node.Stub(tc.smi, notLoaded)
			pod := node.Pod(stack.Example(t, tc.example), plugin)
			wait := pod.Container(waitForDriver).Start()
			wait.AwaitLog(notLoadedCause)
			smi.Set(answers)
			requireSuccess(t, wait.Wait())

			container := pod.Container(plugin)
			program := container.Image.Stub("/usr/bin/nvidia-device-plugin", reply{Code: 7})

			assert.Equal(t, 7, container.Run().Code, "the plugin's exit status must be the container's")
			assert.Subset(t, onlyCall(t, program).Env, tc.want)
		})
	}
}
