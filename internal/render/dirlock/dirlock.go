// Package dirlock lets the runs on one machine take turns at a directory. The lock
// is the kernel's and no file, so it ends with its process and leaves nothing behind.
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

// Scratch is the name under which the holder of a lock writes a file before it renames it, so that the next
// holder can clear what a killed one left. It does not end in .yaml, or Flux could collect it.
const Scratch = ".gpuloom.tmp"

var errHeld = errors.New("the lock is held")

// Do runs work while no other call of Do has dir, which must exist.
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
