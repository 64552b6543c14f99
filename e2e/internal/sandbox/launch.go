package sandbox

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/process"
	"github.com/gpuloom/gpuloom/e2e/internal/rootfs"
)

// plan tells a copy of the test binary what to become. Go can run no code between fork and exec, so that copy
// sets up the new namespaces and then replaces itself with the container's program.
type plan struct {
	Mounts    []mount
	Args, Env []string
}

type mount = rootfs.Mount

// planVariable holds the plan as JSON.
const planVariable = "GPULOOM_E2E_SANDBOX"

func launch(t testing.TB, apiServer string, p plan) *process.Process {
	t.Helper()
	encoded, err := json.Marshal(p)
	require.NoError(t, err)
	ours, theirs, err := socketPair()
	require.NoError(t, err)
	defer ours.Close() //nolint:errcheck // It is only read.

	running, err := process.Start(&exec.Cmd{
		Path:       "/proc/self/exe",
		Args:       p.Args[:1],
		Env:        []string{planVariable + "=" + string(encoded)},
		ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		},
	}, filepath.Join(t.TempDir(), "log"))
	require.NoError(t, theirs.Close())
	require.NoError(t, err, "the sandbox needs user namespaces; allow them, or run the tests as root")

	listener, err := receiveListener(ours)
	if err != nil {
		running.Stop()
		t.Fatalf("the sandbox did not start: %v\n%s", err, running.Tail())
	}
	t.Cleanup(func() { _ = listener.Close() })
	go forward(listener, apiServer)
	return running
}
