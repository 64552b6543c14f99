package specedit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpuloom/gpuloom/internal/render/dirlock"
)

// Replace swaps a file's content in one step, unless the file no longer holds old.
// It keeps the file's mode, and writes through a symbolic link. A library for atomic
// writes would not take turns with `render`, nor clear up after a run that was killed.
func Replace(path string, old, content []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	dir := filepath.Dir(target)
	return dirlock.Do(dir, func() error {
		name := filepath.Join(dir, dirlock.Scratch)
		_ = os.Remove(name) // A killed run may have left one. If it cannot be removed, OpenFile reports that.
		scratch, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return fmt.Errorf("%s: cannot write beside it: %w; make its directory writable", path, err)
		}
		defer os.Remove(name)
		_, err = scratch.Write(content)
		if err := errors.Join(err, scratch.Chmod(info.Mode()), scratch.Sync(), scratch.Close()); err != nil {
			return err
		}
		if current, err := os.ReadFile(target); err != nil || !bytes.Equal(current, old) {
			return errors.Join(err, fmt.Errorf("%s: changed in the meantime; run it again", path))
		}
		return os.Rename(name, target)
	})
}
