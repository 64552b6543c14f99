// Package rootfs puts a container's file system together and makes it the process's root.
package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Mount shows a file or directory of the real machine at a path in the container, with the mounts beneath it.
// As under a container runtime, ReadOnly does not reach those.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// Enter needs a mount namespace of its own. The mounts start with the root, and each follows the one that holds it.
func Enter(mounts []Mount) error {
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
	return unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}
