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
		"NVIDIA_DEV_ROOT=/", "DEV_ROOT_CTR_PATH=/host",
	}
	containerRoots = []string{
		"IS_HOST_DRIVER=false",
		"NVIDIA_DRIVER_ROOT=/run/nvidia/driver", "DRIVER_ROOT_CTR_PATH=/driver-root",
		"NVIDIA_DEV_ROOT=/run/nvidia/driver", "DEV_ROOT_CTR_PATH=/driver-root",
	}
)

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
