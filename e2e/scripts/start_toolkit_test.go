package scripts

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const procDevices = `Character devices:
195 nvidia
195 nvidiactl
234 nvidia-caps-imex-channels
237 nvidia-caps
510 nvidia-uvm

Block devices:
259 blkext
`

// The kernel lists GPUs that are absent too, and gpu1 is a prefix of gpu10.
const migMinors = `config 1
monitor 2
gpu0/gi0/access 3
gpu0/gi0/ci0/access 4
gpu1/gi0/access 138
gpu2/gi0/access 273
gpu10/gi0/access 1353
`

func TestToolkitLinksDevicesAndThenInstalls(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		runtime, root string
		roots         []string
	}{
		"driver container":        {"containerd", "/run/nvidia/driver", containerRoots},
		"driver container, CRI-O": {"crio", "/run/nvidia/driver", containerRoots},
		"host's driver":           {"containerd", "/", hostRoots},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := newNode(t)
			node.Write(readyMarker, "")
			node.Stub(path.Join(tc.root, hostSMI), answers)
			node.Write("/proc/devices", procDevices)
			node.Write("/proc/driver/nvidia-caps/mig-minors", migMinors)
			dev := path.Join(tc.root, "dev")
			for _, device := range []string{"nvidia0", "nvidia1", "nvidiactl", "nvidia-uvm"} {
				node.Write(dev+"/"+device, "")
			}
			node.Symlink("../null", "/dev/char/1:3")
			node.Symlink("/an/earlier/root/dev/nvidia0", "/dev/char/195:0")

			installer := runToolkit(t, node, tc.runtime)

			to := "-> " + dev
			assert.Equal(t, files{
				"1:3":     "-> ../null",
				"195:0":   to + "/nvidia0",
				"195:1":   to + "/nvidia1",
				"195:254": to + "/nvidia-modeset",
				"195:255": to + "/nvidiactl",
				"510:0":   to + "/nvidia-uvm",
				"510:1":   to + "/nvidia-uvm-tools",
				"237:1":   to + "/nvidia-caps/nvidia-cap1",
				"237:2":   to + "/nvidia-caps/nvidia-cap2",
				"237:3":   to + "/nvidia-caps/nvidia-cap3",
				"237:4":   to + "/nvidia-caps/nvidia-cap4",
				"237:138": to + "/nvidia-caps/nvidia-cap138",
			}, node.List("/dev/char"))
			assert.Subset(t, installer.Env, tc.roots)
		})
	}
}

func TestToolkitInstallsWithoutMIGOrGPUDeviceFiles(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	node.Stub(hostSMI, answers)

	runToolkit(t, node, "containerd")

	assert.Equal(t, files{
		"195:254": "-> /dev/nvidia-modeset", "195:255": "-> /dev/nvidiactl", "510:0": "-> /dev/nvidia-uvm", "510:1": "-> /dev/nvidia-uvm-tools",
	}, node.List("/dev/char"))
}

// runToolkit runs the toolkit's pod until the installer starts, and returns that call. This node has no runtime, so a
// patch tells the installer to leave that alone; e2e/node covers the rest.
func runToolkit(t *testing.T, node *kubelet.Node, runtime string) kubelet.Call {
	t.Helper()
	const patch = `[{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: NO_RUNTIME_CONFIG, value: "true"}}]`
	pod := node.Pod(stack.Inline(t, "{profile: rhel, runtime: "+runtime+", nvidia: {}, patches: [{target: {kind: DaemonSet, name: nvidia-toolkit}, patch: '"+patch+"'}]}"), toolkit)
	requireSuccess(t, pod.Container(waitForDriver).Run())
	container := pod.Container(toolkit)
	installer := container.Image.Stub("/usr/bin/nvidia-ctk-installer", hangs)
	running := container.Start()
	running.Await("the installer", installer.Called)
	requireSuccess(t, container.ProbeReadiness())
	return onlyCall(t, installer)
}
