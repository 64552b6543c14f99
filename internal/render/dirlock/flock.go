//go:build unix && !aix && !solaris

package dirlock

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

func try(dir string) (release func(), err error) {
	file, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return func() { file.Close() }, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errHeld
	}
	return nil, fmt.Errorf("%s: cannot lock it against other runs: %w; use a directory on a local disk", dir, err)
}
