package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// init takes over the copy of the test binary that launch starts, before any test can run.
func init() {
	if encoded, ok := os.LookupEnv(planVariable); ok {
		fmt.Fprintln(os.Stderr, "sandbox:", enter(encoded))
		os.Exit(127)
	}
}

// enter returns only if it fails.
func enter(encoded string) error {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if err := changeRoot(p); err != nil {
		return err
	}
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	program, err := exec.LookPath(p.Args[0])
	if err != nil {
		return err
	}
	if err := sendListener(); err != nil {
		return err
	}
	return unix.Exec(program, p.Args, p.Env)
}

func changeRoot(p plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	mounts := append([]mount{{Source: p.Root, Target: "/", ReadOnly: p.ReadOnlyRoot}}, p.Mounts...)
	for _, m := range mounts {
		if err := bind(m.Source, filepath.Join(p.Root, m.Target)); err != nil {
			return fmt.Errorf("mounting %s: %w", m.Target, err)
		}
	}
	// Only now, because one mount may hold the mount point of the next.
	for _, m := range mounts {
		if !m.ReadOnly {
			continue
		}
		readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		if err := unix.MountSetattr(unix.AT_FDCWD, filepath.Join(p.Root, m.Target), 0, readOnly); err != nil {
			return fmt.Errorf("making %s read-only: %w", m.Target, err)
		}
	}
	if err := unix.Chroot(p.Root); err != nil {
		return err
	}
	return os.Chdir("/")
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if _, err := os.Stat(target); err != nil {
		if err := createMountPoint(target, info.IsDir()); err != nil {
			return err
		}
	}
	return unix.Mount(source, target, "", unix.MS_BIND, "")
}

func createMountPoint(path string, isDir bool) error {
	if isDir {
		return os.MkdirAll(path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o644)
}
