package kubelet

import (
	"encoding/json"
	"errors"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/gpuloom/gpuloom/e2e/internal/rootfs"
)

// plan tells a copy of the test binary what to become, since Go can run no code between fork and exec.
type plan struct {
	Mounts    []mount
	User      int
	Args, Env []string
}

type mount = rootfs.Mount

const (
	planVariable = "GPULOOM_E2E_CONTAINER"
	searchPath   = "/usr/local/bin:/usr/bin:/bin"
)

func (p plan) command() (*exec.Cmd, error) {
	encoded, err := json.Marshal(p)
	sameIDs := []syscall.SysProcIDMap{{Size: 1 << 16}}
	return &exec.Cmd{
		Path: "/proc/self/exe",
		Args: p.Args[:1],
		Env:  []string{planVariable + "=" + string(encoded), "PATH=" + searchPath},
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
			UidMappings: sameIDs,
			GidMappings: sameIDs,
		},
	}, err
}

// enter returns only if it fails.
func enter(encoded string) error {
	runtime.LockOSThread()
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if err := rootfs.Enter(p.Mounts); err != nil {
		return err
	}
	if err := errors.Join(syscall.Setgid(p.User), syscall.Setuid(p.User)); err != nil {
		return err
	}
	// A change of user clears this.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	program, err := exec.LookPath(p.Args[0])
	if err != nil {
		return err
	}
	return unix.Exec(program, p.Args, p.Env)
}
