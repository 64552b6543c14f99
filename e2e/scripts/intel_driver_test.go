package scripts

import (
	"testing"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
)

const noIntelDriver = "no GPU is bound to i915 or xe"

var intel = []string{"talos-intel"}

func driverLink(device string) string {
	return "/sys/class/drm/" + device + "/device/driver"
}

func bind(node *kubelet.Node, device, module string) {
	node.Symlink("../../../bus/pci/drivers/"+module, driverLink(device))
}

func TestIntelWaitHoldsUntilAnIntelDriverBinds(t *testing.T) {
	t.Parallel()
	for _, module := range []string{"i915", "xe"} {
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			eachPodWith(t, waitForDriver, intel, func(t *testing.T, r rig) {
				bind(r.node, "renderD128", "amdgpu")
				r.node.Mkdir("/sys/class/drm/renderD129/device")
				wait := r.pod.Container(waitForDriver).Start()
				wait.AwaitLog("waiting for the driver: " + noIntelDriver)

				bind(r.node, "renderD130", module)

				requireSuccess(t, wait.Wait())
			})
		})
	}
}

func TestIntelWaitGivesUpWithNoRenderDevice(t *testing.T) {
	t.Parallel()
	eachPodWith(t, waitForDriver, intel, func(t *testing.T, r rig) {
		result := r.pod.Container(waitForDriver).ShortenWait(1).Run()

		assertFailure(t, result, "gave up waiting for the driver", noIntelDriver)
	})
}
