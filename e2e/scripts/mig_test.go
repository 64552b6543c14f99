package scripts

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const withLayout = "{profile: rhel, nvidia: {mig: {strategy: single, layout: all-1g.10gb}}}"

func TestPluginWaitsForTheLayout(t *testing.T) {
	t.Parallel()
	node := newNode(t)
	smi := startDriverContainer(node, answers)
	node.Write(toolkitSpec, "")
	wait := node.Pod(stack.Inline(t, withLayout), plugin).Container(waitForDriver).Start()
	wait.AwaitLog("has not partitioned the GPUs")

	smi.Set(reply{Output: "GPU 0: NVIDIA A100\n  MIG 1g.10gb     Device  0:\n"})

	requireSuccess(t, wait.Wait())
}

func TestMIGManagerIsReadyOnlyOnceItsLabelSaysSuccess(t *testing.T) {
	t.Parallel()
	const warning = "E0101 00:00:00.000000 1 memcache.go:1] an API group is down\n"
	pod := newNode(t).Pod(stack.Inline(t, withLayout), "nvidia-mig-manager")
	requireSuccess(t, pod.Container("copy-shell").Run())
	container := pod.Container("layout-state")
	kubectl := container.Image.Stub("/bin/kubectl", reply{})

	for answer, cause := range map[reply]string{
		{Output: "failed"}:             "state is failed;",
		{Output: warning}:              "state is not known yet;",
		{Output: "forbidden", Code: 1}: "cannot get node",
	} {
		kubectl.Set(answer)
		assertProbeFails(t, container.ProbeReadiness(), cause)
	}
	for _, answer := range []string{"success", warning + "success"} {
		kubectl.Set(reply{Output: answer})
		requireSuccess(t, container.ProbeReadiness())
	}
}

func TestEachChangeOfTheLabelGetsANewMIGManager(t *testing.T) {
	t.Parallel()
	const change = "level=info msg=\"Updating to MIG config: %s\"\n"
	node := newNode(t)
	startDriverContainer(node, answers)
	node.Write(toolkitSpec, "")
	pod := node.Pod(stack.Inline(t, "{profile: rhel, nvidia: {mig: {strategy: single, layout: from-label}}}"), "nvidia-mig-manager")
	requireSuccess(t, pod.Container(waitForDriver).Run())
	container := pod.Container("nvidia-mig-manager")
	manager := container.Image.Stub("/usr/bin/nvidia-mig-manager", reply{Output: fmt.Sprintf(change, "a")})

	assert.Equal(t, 1, container.Run().Code, "a manager that ends by itself is left to the kubelet")
	assert.Contains(t, onlyCall(t, manager).Env, "IS_HOST_DRIVER=false")

	manager.Set(reply{Output: fmt.Sprintf(change+change, "a", "b")})
	process := container.Start()
	process.AwaitLog("Updating to MIG config: a")
	process.AwaitLog("a new process of the MIG manager takes over")
	awaitCalls(process, manager, 1)
}
