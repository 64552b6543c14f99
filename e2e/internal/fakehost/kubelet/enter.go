package kubelet

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// plan tells a copy of the test binary what to become, since Go can run no code between fork and exec.
type plan struct {
	// Mounts starts with the root, and has each mount after the one that holds it.
	Mounts    []mount
	User      int
	Args, Env []string
}

type mount struct {
	Source, Target string
	ReadOnly       bool
}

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
	if err := changeRoot(p.Mounts); err != nil {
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

func changeRoot(mounts []mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	root := mounts[0].Source
	for _, m := range mounts {
		if err := bind(m.Source, filepath.Join(root, m.Target)); err != nil {
			return fmt.Errorf("mounting %s: %w", m.Target, err)
		}
	}
	// Only now, because one mount may hold the mount point of the next.
	for _, m := range mounts {
		if !m.ReadOnly {
			continue
		}
		readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		if err := unix.MountSetattr(unix.AT_FDCWD, filepath.Join(root, m.Target), 0, readOnly); err != nil {
			return fmt.Errorf("making %s read-only: %w", m.Target, err)
		}
	}
	return errors.Join(unix.Chroot(root), os.Chdir("/"))
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = os.MkdirAll(target, 0o755)
	} else if _, err = os.Stat(target); err != nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return unix.Mount(source, target, "", unix.MS_BIND, "")
}
