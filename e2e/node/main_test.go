// Package node runs the rendered pods, unchanged, under a real kubelet and containerd, and the
// toolkit's pod on many hosts that have only containerd.
//
// Each test runs twice over. The first run writes a fake host and starts this binary again in new namespaces, where
// it boots that host and runs the same test on it, control plane included. What is not real is in standin/.
package node

import (
	"flag"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// These are the names that this binary is started under, after its first run.
const (
	initProgram      = "node-init"
	containerProgram = "container-init"
	testProgram      = "/sbin/node.test"
)

func TestMain(m *testing.M) {
	switch os.Args[0] {
	case initProgram:
		log.Fatal(boot(os.Args[1]))
	case containerProgram:
		log.Fatal(enterContainer(os.Args[1]))
	}
	// A host with no kubelet mostly sleeps. The command line still wins.
	if err := flag.Set("test.parallel", "12"); err != nil {
		log.Fatal(err)
	}
	controlplane.Main(m)
}

// kubelets bounds the nodes that run at once, since each keeps a core busy.
var kubelets = make(chan struct{}, runtime.NumCPU())

// onNode runs test on a Ready node that has the stack's images. No driver is loaded.
func onNode(t *testing.T, l layout, s stack.Stack, test func(*node)) {
	onHost(t, l, func(root string) {
		kubelets <- struct{}{}
		t.Cleanup(func() { <-kubelets })
		writeImages(t, root, s)
	}, func(h *host) { test(h.startNode(controlplane.New(t))) })
}

// onHost runs test on a booted host, where nothing has been started. Before the boot, prepare adds to its root.
func onHost(t *testing.T, l layout, prepare func(root string), test func(*host)) {
	if os.Args[0] == testProgram {
		h := &host{t: t, layout: l, socket: containerdSocket}
		h.fakeModules()
		test(h)
		return
	}
	t.Parallel()
	require.Zero(t, os.Geteuid(), "a host's namespaces need root")
	root := l.write(t)
	prepare(root)
	runBooted(t, bootPlan{Root: root, ReadOnly: l.readOnly})
}

// only is the flag that runs one test, or one subtest.
func only(t *testing.T) string {
	return "-test.run=^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
}

func runBooted(t *testing.T, plan bootPlan) {
	plan.Checkout, plan.BusyBox, plan.Cgroups = project.Path(t), project.BusyBox(t), newCgroups(t)
	plan.Args = []string{"-test.v", only(t), "-test.timeout=" + (20 * await.Patience).String()}

	// An interrupt must not skip the removal of the cgroups.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env = []string{initProgram, string(jsonOf(t, plan))}, []string{await.Emulated + "=" + os.Getenv(await.Emulated)}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	var output strings.Builder
	cmd.Stdout = io.MultiWriter(&output, t.Output())
	cmd.Stderr = cmd.Stdout
	require.NoError(t, cmd.Run())
	require.True(t, strings.Contains(output.String(), "--- PASS: "+t.Name()+" "), "the test did not run on the node")
}
