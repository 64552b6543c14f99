package scripts

import (
	"fmt"
	"net"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	pluginDir     = "/var/lib/kubelet/device-plugins/"
	waitForPlugin = "wait-for-plugin"
	notConnected  = "the kubelet is not connected to the plugin"
)

// gpuStack is an example with one kind of driver.
type gpuStack struct {
	example, vendor, socket string
	// load gives a node a working driver, and returns how to break and mend it.
	load func(*kubelet.Node) (lose, mend func())
	// lost is the cause given for a broken driver.
	lost string
}

var gpuStacks = map[string]gpuStack{
	"host driver":      {"talos-nvidia", "nvidia", "nvidia-gpu.sock", nvidiaAt(talosSMI), notLoadedCause},
	"driver container": {"rhel", "nvidia", "nvidia-gpu.sock", nvidiaAt(containerSMI), notLoadedCause},
	"renamed resource": {"eks-al2023", "nvidia", "nvidia-gpu.shared.sock", nvidiaAt(hostSMI), notLoadedCause},
	"MIG resource":     {"eks-al2023", "nvidia", "nvidia-mig-1g.5gb.sock", nvidiaAt(hostSMI), notLoadedCause},
	"i915":             {"talos-intel", "intel", "gpu.intel.com-i915.sock", intelWith("i915"), noIntelDriver},
	"xe":               {"talos-intel", "intel", "gpu.intel.com-xe.sock", intelWith("xe"), noIntelDriver},
	"AMD":              {"mi300x", "amd", "amd.com_gpu", amdLoaded, notBroughtUp},
	"AMD partition":    {"mi300x", "amd", "amd.com_cpx_nps4", amdLoaded, notBroughtUp},
}

func nvidiaAt(path string) func(*kubelet.Node) (lose, mend func()) {
	return func(node *kubelet.Node) (lose, mend func()) {
		node.Write(readyMarker, "")
		node.Write(toolkitSpec, "")
		smi := node.Stub(path, answers)
		return func() { smi.Set(notLoaded) }, func() { smi.Set(answers) }
	}
}

func intelWith(module string) func(*kubelet.Node) (lose, mend func()) {
	return func(node *kubelet.Node) (lose, mend func()) {
		node.Mkdir("/dev/dri")
		mend = func() { bind(node, "renderD128", module) }
		mend()
		return func() { node.Remove(driverLink("renderD128")) }, mend
	}
}

func amdLoaded(node *kubelet.Node) (lose, mend func()) {
	node.Plug(0, fakehost.AMDMI300X)
	node.Mkdir(kfd)
	bringUp(node, 0)
	return func() { node.Remove(renderDevice(0)) }, func() { node.Mkdir(renderDevice(0)) }
}

// validatorRig is a validator's pod on a node whose driver works.
type validatorRig struct {
	gpuStack
	t          *testing.T
	stack      stack.Stack
	node       *kubelet.Node
	pod        *kubelet.Pod
	validator  *kubelet.Container
	lose, mend func()
}

func eachValidator(t *testing.T, test func(*testing.T, validatorRig)) {
	t.Helper()
	for name, g := range gpuStacks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := validatorRig{gpuStack: g, t: t, stack: stack.Example(t, g.example), node: newNode(t)}
			v.lose, v.mend = g.load(v.node)
			v.pod = v.node.Pod(v.stack, g.vendor+"-validator")
			v.validator = v.pod.Container(g.vendor + "-validator")
			test(t, v)
		})
	}
}

// startPlugin has a stub listen in the rendered plugin pod, so in that pod's own network namespace and at its path.
func (v validatorRig) startPlugin(socket string) *kubelet.Process {
	v.t.Helper()
	name := v.vendor + "-device-plugin"
	pod := v.node.Pod(v.stack, name)
	if v.vendor == "nvidia" {
		requireSuccess(v.t, pod.Container(waitForDriver).Run())
	}
	container := pod.Container(name)
	container.Entrypoint = name
	program := "/usr/bin/" + name
	if v.vendor == "amd" {
		program = "/root/k8s-device-plugin"
	}
	container.Image.Stub(program, reply{Serve: pluginDir + socket})
	running := container.Start()
	running.AwaitLog("serving")
	return running
}

// connect does the kubelet's part, and waits for the validator to notice.
func (v validatorRig) connect() net.Conn {
	v.t.Helper()
	conn := v.node.Dial(pluginDir + v.socket)
	v.awaitProbe(0)
	return conn
}

// awaitProbe allows for the moment that the plugin takes to accept or close its end.
func (v validatorRig) awaitProbe(code int) {
	v.t.Helper()
	await.Until(v.t, fmt.Sprintf("the readiness probe to exit %d", code), func() error {
		if result := v.validator.ProbeReadiness(); result.Code != code {
			return fmt.Errorf("it exited %d: %s", result.Code, result.Log)
		}
		return nil
	})
}

func TestValidatorIsReadyOnlyWhileTheDriverAnswers(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		v.startPlugin(v.socket)
		v.connect()

		v.lose()
		assertProbeFails(t, v.validator.ProbeReadiness(), v.lost)

		v.mend()
		requireSuccess(t, v.validator.ProbeReadiness())
	})
}

func TestValidatorIsReadyOnlyWhileTheKubeletIsConnected(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)

		v.startPlugin(v.socket)
		assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)

		require.NoError(t, v.connect().Close())
		v.awaitProbe(1)
		assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)

		v.connect()
	})
}

func TestValidatorIsNotFooledByAKilledPluginsSocket(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		running := v.startPlugin(v.socket)
		v.connect()

		running.Signal(syscall.SIGKILL)
		running.Wait()

		require.True(t, v.node.Exists(pluginDir+v.socket))
		assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)
	})
}

func TestValidatorIsNotFooledByOtherPlugins(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		others := []string{"kubelet.sock", "gpu.intel.com-i915_monitoring.sock", "gpu.intel.com-monitoring.sock"}
		// AMD's names have no fixed ending.
		if v.vendor != "amd" {
			others = append(others, v.socket+".old", "amd.com_gpu")
		}
		for _, socket := range others {
			running := v.startPlugin(socket)
			v.node.Dial(pluginDir + socket)
			running.AwaitLog("accepted")
		}

		assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)
	})
}

func TestValidatorWaitsForTheKubeletToConnect(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		v.startPlugin(v.socket)
		assertFailure(t, v.pod.Container(waitForPlugin).ShortenWait(1).Run(), "gave up waiting for the plugin", notConnected)

		wait := v.pod.Container(waitForPlugin).Start()
		wait.AwaitLog("waiting for the plugin: " + notConnected)
		v.node.Dial(pluginDir + v.socket)

		requireSuccess(t, wait.Wait())
	})
}

func TestValidatorIdlesUntilSIGTERM(t *testing.T) {
	t.Parallel()
	eachValidator(t, func(t *testing.T, v validatorRig) {
		running := v.validator.Start()
		running.AwaitLog("all checks passed")

		assertStopsOnSIGTERM(t, running)
	})
}

func TestNVIDIAValidatorAsksTheDriverOnlyWhileThePluginServes(t *testing.T) {
	t.Parallel()
	v := validatorRig{gpuStack: gpuStacks["MIG resource"], t: t, stack: stack.Example(t, "eks-al2023"), node: newNode(t)}
	smi := v.node.Stub(hostSMI, answers)
	v.validator = v.node.Pod(v.stack, "nvidia-validator").Container("nvidia-validator")
	assertProbeFails(t, v.validator.ProbeReadiness(), notConnected)
	require.Empty(t, smi.Calls(), "a question could block the GPU reset of a MIG change")

	v.startPlugin(v.socket)
	v.connect()
	smi.Set(hangs)
	assertProbeFails(t, v.validator.ProbeReadiness(), "nvidia-smi hung for 25 s")
}
