// Package scripts tests the rendered shell scripts under BusyBox, on a fake host that has no shell.
package scripts

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestMain(m *testing.M) { kubelet.Main(m) }

type (
	reply = kubelet.Reply
	files = map[string]string
)

const (
	waitForDriver = "wait-for-driver"
	toolkit       = "nvidia-toolkit"
	plugin        = "nvidia-device-plugin"
	driver        = "nvidia-driver"
	rhel9Driver   = "nvidia-driver-rhel9"
)

// Paths on the host.
const (
	hostSMI       = "/usr/bin/nvidia-smi"
	talosSMI      = "/usr/local/bin/nvidia-smi"
	containerSMI  = "/run/nvidia/driver/usr/bin/nvidia-smi"
	readyMarker   = "/run/nvidia/validations/.driver-ctr-ready"
	daemonsStatus = "/run/nvidia/validations/.driver-daemons-status"
	toolkitSpec   = "/run/cdi/management.nvidia.com-gpu.yaml"
	loadedModule  = "/sys/module/nvidia/refcnt"
)

// What nvidia-smi does.
var (
	answers   = reply{Output: "GPU 0: Tesla T4\n"}
	notLoaded = reply{Code: 9, Output: "NVIDIA-SMI has failed\n"}
	hangs     = reply{Hang: true}
)

const notLoadedCause = "nvidia-smi exited 9: NVIDIA-SMI has failed"

// Examples, one for each profile.
var (
	containerMode = []string{"rhel", "openshift-pinned"}
	everyProfile  = append([]string{"talos-nvidia", "eks-al2023"}, containerMode...)
)

// newNode returns a node with what RHEL's driver pod mounts, and no driver. No script asks which OS it is on.
func newNode(t *testing.T) *kubelet.Node {
	t.Helper()
	node := kubelet.NewNode(t, fakehost.Host{OS: fakehost.RHEL9})
	node.Mkdir("/etc/pki/entitlement")
	node.Mkdir("/etc/rhsm")
	node.Write("/etc/yum.repos.d/redhat.repo", "")
	// The tests on real programs cover a host that lacks these.
	node.Write("/proc/devices", "510 nvidia-uvm\n")
	for _, dev := range []string{"/dev", "/run/nvidia/driver/dev"} {
		node.Write(dev+"/nvidia-uvm", "")
		node.Write(dev+"/nvidia-uvm-tools", "")
	}
	return node
}

// startDriverContainer leaves on the host what a started driver pod does, and returns that pod's nvidia-smi.
func startDriverContainer(node *kubelet.Node, smi reply) *kubelet.Stub {
	stub := node.Stub(containerSMI, smi)
	node.Write(daemonsStatus, "Ready\n")
	node.Write(readyMarker, "")
	return stub
}

// rig is one workload's pod on a node of its own, where the toolkit's pod has finished.
type rig struct {
	workload string
	node     *kubelet.Node
	pod      *kubelet.Pod
	// smiPath is where this profile's OS keeps nvidia-smi.
	smiPath string
}

// eachPodWith runs a parallel subtest for every pod of the examples that has the init container.
func eachPodWith(t *testing.T, container string, examples []string, test func(*testing.T, rig)) {
	t.Helper()
	for _, example := range examples {
		s := stack.Example(t, example)
		pods := slices.DeleteFunc(s.Pods(), func(pod *corev1.Pod) bool {
			return !slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container })
		})
		require.NotEmpty(t, pods, "no pod of %s has %s", example, container)
		for _, pod := range pods {
			t.Run(example+"/"+pod.Name, func(t *testing.T) {
				t.Parallel()
				node := newNode(t)
				node.Write(toolkitSpec, "")
				r := rig{workload: pod.Name, node: node, pod: node.Pod(s, pod.Name), smiPath: hostSMI}
				if strings.HasPrefix(example, "talos") {
					r.smiPath = talosSMI
				}
				test(t, r)
			})
		}
	}
}

// awaitCalls waits for more calls of a stub, which shows that a wait went on to further passes.
func awaitCalls(p *kubelet.Process, stub *kubelet.Stub, more int) {
	want := len(stub.Calls()) + more
	p.Await("further probes", func() bool { return len(stub.Calls()) >= want })
}

// onlyCall returns the one call that a stub must have had.
func onlyCall(t *testing.T, stub *kubelet.Stub) kubelet.Call {
	t.Helper()
	calls := stub.Calls()
	require.Len(t, calls, 1)
	return calls[0]
}

func requireSuccess(t *testing.T, result kubelet.Result) {
	t.Helper()
	require.Zero(t, result.Code, "exit status")
	assert.Empty(t, result.Message)
}

// assertFailure checks that a container failed, with the texts in both its termination message and its log.
func assertFailure(t *testing.T, result kubelet.Result, texts ...string) {
	t.Helper()
	assert.Equal(t, 1, result.Code, "exit status")
	for _, text := range texts {
		assert.Contains(t, result.Message, text)
		assert.Contains(t, result.Log, text)
	}
}

func assertProbeFails(t *testing.T, result kubelet.Result, cause string) {
	t.Helper()
	assert.Equal(t, 1, result.Code, "exit status")
	assert.Contains(t, result.Log, cause)
}

// assertStopsOnSIGTERM relies on process 1 ignoring any signal for which it has no handler.
func assertStopsOnSIGTERM(t *testing.T, p *kubelet.Process) {
	t.Helper()
	start := time.Now()
	p.Signal(syscall.SIGTERM)
	assert.Equal(t, 143, p.Wait().Code, "exit status")
	assert.Less(t, time.Since(start), corev1.DefaultTerminationGracePeriodSeconds*time.Second/2)
}
