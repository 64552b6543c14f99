// Package dirlock lets the runs on one machine take turns at a directory. It uses a lock of the
// kernel's and not a lock file, so the lock ends with its process and leaves nothing behind.
package dirlock

import (
	"errors"
	"fmt"
	"time"
)

const (
	patience = 30 * time.Second
	pause    = 10 * time.Millisecond
)

// Scratch is the name under which the holder of a lock writes a file before renaming it. The name is fixed, so
// that the next holder can remove what a killed run left. It does not end in .yaml, or Flux could apply the file.
const Scratch = ".gpuloom.tmp"

var errHeld = errors.New("the lock is held")

// Do runs work while it holds the lock on dir, which must exist.
func Do(dir string, work func() error) error {
	for start := time.Now(); time.Since(start) < patience; time.Sleep(pause) {
		switch release, err := try(dir); {
		case err == nil:
			defer release()
			return work()
		case !errors.Is(err, errHeld):
			return err
		}
	}
	return fmt.Errorf("%s: another gpuloom, or another program, has kept this directory locked for %s; let it finish or end it, and run this again", dir, patience)
}
