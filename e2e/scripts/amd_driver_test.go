package scripts

import (
	"fmt"
	"path"
	"testing"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
)

const (
	kfd          = "/sys/class/kfd/kfd"
	noAMDDriver  = "no GPU is bound to amdgpu"
	notBroughtUp = "amdgpu has not brought up the GPU at "
)

var amd = []string{"mi300x"}

func renderDevice(slot int) string {
	return fmt.Sprintf("%s/drm/renderD%d", fakehost.PCIDir(slot), 128+slot)
}

func bindPCI(node *kubelet.Node, slot int, module string) {
	node.Symlink("../../../bus/pci/drivers/"+module, fakehost.PCIDir(slot)+"/driver")
}

func bringUp(node *kubelet.Node, slot int) {
	bindPCI(node, slot, "amdgpu")
	node.Mkdir(renderDevice(slot))
}

func notUp(slot int) string { return notBroughtUp + path.Base(fakehost.PCIDir(slot)) }

func TestAMDWaitHoldsUntilALateDriverIsWhollyUp(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, amd, func(t *testing.T, r rig) {
		// The first two never get a render device.
		for slot, device := range []fakehost.Device{fakehost.AMDGPUBridge, fakehost.BMCVGA, fakehost.AMDMI300X} {
			r.node.Plug(slot, device)
		}
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog(notUp(2))

		bringUp(r.node, 2)
		wait.AwaitLog("/dev/kfd")

		r.node.Mkdir(kfd)
		requireSuccess(t, wait.Wait())
	})
}

func TestAMDWaitHoldsForTheSlowerOfTwoGPUs(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, amd, func(t *testing.T, r rig) {
		amdLoaded(r.node)
		r.node.Plug(1, fakehost.AMDMI210)
		// The kernel makes this link before the driver has probed the device.
		bindPCI(r.node, 1, "amdgpu")
		wait := r.pod.Container(waitForDriver).Start()
		wait.AwaitLog(notUp(1))

		r.node.Mkdir(renderDevice(1))

		requireSuccess(t, wait.Wait())
	})
}

func TestAMDWaitIgnoresAGPUThatGoesToAVirtualMachine(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, amd, func(t *testing.T, r rig) {
		r.node.Plug(1, fakehost.AMDMI300X)
		bindPCI(r.node, 1, "vfio-pci")
		wait := r.pod.Container(waitForDriver).ShortenWait(1)
		assertFailure(t, wait.Run(), "gave up waiting for the driver", noAMDDriver)

		amdLoaded(r.node)

		requireSuccess(t, wait.Run())
	})
}

func TestAMDWaitGivesUpWithoutTheComputeInterface(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, amd, func(t *testing.T, r rig) {
		amdLoaded(r.node)
		r.node.Remove(kfd)

		assertFailure(t, r.pod.Container(waitForDriver).ShortenWait(1).Run(), "gave up waiting for the driver", "/dev/kfd")
	})
}
