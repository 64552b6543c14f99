package scripts

import (
	"path"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestDRAValidatorIsReadyOnlyWhileTheKubeletHoldsTheDriversSocket(t *testing.T) {
	t.Parallel()
	const (
		dra    = "nvidia-dra"
		socket = "/var/lib/kubelet/plugins/gpu.nvidia.com/dra.sock"
	)
	// On Talos the driver starts without bash, which no image here has.
	s, node := stack.Inline(t, `{profile: talos, osVersions: [v1.13.0], nvidia: {allocation: dra}}`), newNode(t)
	node.Stub(talosSMI, answers)
	validator := node.Pod(s, "nvidia-validator")
	v := validatorRig{t: t, validator: validator.Container("nvidia-validator")}
	pod := node.Pod(s, dra)
	// serve returns once the driver has accepted a connection from its own pod, like that of its health check.
	serve := func(socket string) {
		node.Mkdir(path.Dir(socket))
		container := pod.Container(dra)
		container.Image.Stub("/usr/bin/gpu-kubelet-plugin", reply{Serve: socket})
		running := container.Start()
		running.AwaitLog("serving")
		pod.Dial(socket)
		running.AwaitLog("accepted")
	}

	serve(socket)
	for _, other := range []string{
		"/var/lib/kubelet/plugins_registry/gpu.nvidia.com-reg.sock",
		"/var/lib/kubelet/plugins/compute-domain.nvidia.com/dra.sock",
	} {
		serve(other)
		node.Dial(other)
	}
	wait := validator.Container(waitForPlugin).Start()
	wait.AwaitLog(notConnected)
	assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)

	conn := node.Dial(socket)
	requireSuccess(t, wait.Wait())
	v.awaitProbe(0)

	require.NoError(t, conn.Close())
	v.awaitProbe(1)
}
