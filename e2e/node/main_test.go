// Package node runs the rendered pods, unchanged, under a real kubelet and containerd.
//
// Each test runs twice over. The first run writes a fake host and starts this binary again in new namespaces, where
// it boots that host and runs the same test on it, control plane included. What is not real is in standin/.
package node

import (
	"log"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// These are the names that this binary is started under, after its first run.
const (
	initProgram = "node-init"
	testProgram = "/sbin/node.test"
)

func TestMain(m *testing.M) {
	if os.Args[0] == initProgram {
		log.Fatal(boot(os.Args[1]))
	}
	controlplane.Main(m)
}

// onNode runs test on a Ready node that has the stack's images. Its driver is installed, but not loaded.
func onNode(t *testing.T, host layout, s stack.Stack, test func(*node)) {
	if os.Args[0] == testProgram {
		test(startNode(t, host))
		return
	}
	t.Parallel()
	require.Zero(t, os.Geteuid(), "a kubelet needs root")
	root := host.write(t)
	writeImages(t, root, s)
	plan := bootPlan{
		Root:     root,
		ReadOnly: host.readOnly,
		Checkout: project.Path(t),
		BusyBox:  project.BusyBox(t),
		Cgroups:  newCgroups(t),
		Args:     []string{"-test.v", "-test.run=^" + t.Name() + "$", "-test.timeout=20m"},
	}

	// An interrupt must not skip the removal of the cgroups.
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Args, cmd.Env = []string{initProgram, string(jsonOf(t, plan))}, []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		Pdeathsig:  syscall.SIGKILL,
	}
	output, err := cmd.CombinedOutput()
	t.Logf("on the node:\n%s", output)
	require.NoError(t, err)
	require.True(t, strings.Contains(string(output), "--- PASS: "+t.Name()+" "), "the test did not run on the node")
}
