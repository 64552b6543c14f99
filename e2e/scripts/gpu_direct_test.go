package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	waitForMOFED  = "wait-for-mofed"
	nobleDriver   = "nvidia-driver-ubuntu24-04-e6730526"
	driverSources = "/run/nvidia/driver/usr/src"
	mlx5          = "/sys/module/mlx5_core"
	mofedSources  = "/usr/src/ofa_kernel"
	mofedReady    = "/run/mellanox/drivers/.driver-ready"
)

var gpuDirect = []string{"ubuntu-gpudirect"}

// ubuntuDriverPod returns the driver's pod for these settings under nvidia.driver.
func ubuntuDriverPod(t *testing.T, node *kubelet.Node, settings string) *kubelet.Pod {
	t.Helper()
	return node.Pod(stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"], nvidia: {driver: `+settings+`}}`), nobleDriver)
}

func TestMOFEDWaitPassesWithoutAMellanoxCard(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForMOFED, gpuDirect, func(t *testing.T, r rig) {
		r.node.Plug(0, fakehost.IntelNIC)

		requireSuccess(t, r.pod.Container(waitForMOFED).ShortenWait(1).Run())
	})
}

func TestMOFEDWaitNeedsBothTheHostsModuleAndItsSources(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][2]string{"module first": {mlx5, mofedSources}, "sources first": {mofedSources, mlx5}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachPodWith(t, waitForMOFED, gpuDirect, func(t *testing.T, r rig) {
				r.node.Plug(0, fakehost.IntelNIC)
				r.node.Plug(1, fakehost.MellanoxNIC)
				r.node.Write(mofedReady, "")
				r.node.Mkdir(order[0])
				wait := r.pod.Container(waitForMOFED).Start()
				wait.AwaitLog("waiting for MOFED: the host lacks")

				r.node.Mkdir(order[1])

				requireSuccess(t, wait.Wait())
			})
		})
	}
}

func TestMOFEDWaitForTheNetworkOperatorSuggestsTheHosts(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	node.Plug(0, fakehost.MellanoxNIC)
	node.Mkdir(mlx5)
	node.Mkdir(mofedSources)
	wait := ubuntuDriverPod(t, node, "{rdma: true}").Container(waitForMOFED).ShortenWait(1)
	assertFailure(t, wait.Run(), "gave up waiting for MOFED", "set nvidia.driver.hostMOFED")

	node.Write(mofedReady, "")

	requireSuccess(t, wait.Run())
}

func TestSidecarInstallsOnlyOnceTheDriverIsReadyAndMounted(t *testing.T) {
	t.Parallel()
	for sidecar, program := range map[string]string{"nvidia-gds": "nvidia-gds-driver", "nvidia-gdrcopy": "nvidia-gdrcopy-driver"} {
		t.Run(sidecar, func(t *testing.T) {
			t.Parallel()
			node := newNode(t)
			container := node.Pod(stack.Example(t, "ubuntu-gpudirect"), nobleDriver).Container(sidecar)
			install := container.Image.Stub("/usr/local/bin/"+program, reply{Code: 7})

			node.Write(readyMarker, "")
			stale := container.Start()
			stale.AwaitLog("the nvidia-driver container is not ready")
			assertStopsOnSIGTERM(t, stale)

			node.Remove(readyMarker)
			node.Mkdir(driverSources)
			running := container.Start()
			running.AwaitLog("the nvidia-driver container is not ready")
			require.Empty(t, install.Calls())

			node.Write(readyMarker, "")
			assert.Equal(t, 7, running.Wait().Code, "the installer's exit status must be the container's")
			assert.Equal(t, []string{"install"}, onlyCall(t, install).Args)
		})
	}
}

func TestSidecarGivesUpOnADriverThatNeverStarts(t *testing.T) {
	t.Parallel()
	result := ubuntuDriverPod(t, newNode(t), "{gdrcopy: true}").Container("nvidia-gdrcopy").ShortenWait(1).Run()

	assertFailure(t, result, "gave up waiting for the driver", "the nvidia-driver container is not ready")
}

func TestSidecarBuildsWithTheProxyAndItsCertificate(t *testing.T) {
	t.Parallel()
	const certificates = "/usr/local/share/ca-certificates"
	node := newNode(t)
	node.Write(readyMarker, "")
	node.Mkdir(driverSources)
	pod := ubuntuDriverPod(t, node, `{gdrcopy: true, build: {proxy: {https: "http://proxy.invalid:3128"}, caConfigMap: ca}}`)
	pod.Supply("ca", files{"root.pem": "root"})
	container := pod.Container("nvidia-gdrcopy")
	container.Image.Mkdir(certificates)
	trust := container.Image.Stub("/usr/bin/update-ca-certificates", reply{Code: 3})
	install := container.Image.Stub("/usr/local/bin/nvidia-gdrcopy-driver", reply{})
	assert.Equal(t, 3, container.Run().Code)
	require.Empty(t, install.Calls())

	trust.Set(reply{})
	requireSuccess(t, container.Run())

	assert.Equal(t, files{"root.pem.crt": "root"}, container.Image.List(certificates))
	assert.Contains(t, onlyCall(t, install).Env, "https_proxy=http://proxy.invalid:3128")
}

func TestWaitHoldsUntilEachSidecarHasLoadedItsModule(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, gpuDirect, func(t *testing.T, r rig) {
		startDriverContainer(r.node, answers)
		wait := r.pod.Container(waitForDriver).Start()

		for _, module := range []string{"nvidia_fs", "gdrdrv"} {
			wait.AwaitLog("its sidecar has not loaded " + module)
			r.node.Mkdir("/sys/module/" + module)
		}

		requireSuccess(t, wait.Wait())
	})
}

// The driver's pod stands aside there, and its sidecars with it.
func TestNoPodWaitsForSidecarsOnAHostWithItsOwnDriver(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, gpuDirect, func(t *testing.T, r rig) {
		r.node.Stub(hostSMI, answers)

		requireSuccess(t, r.pod.Container(waitForDriver).ShortenWait(1).Run())
	})
}
