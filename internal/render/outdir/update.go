package outdir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/render/dirlock"
)

// interrupted is all that the kustomization lists while the directory is being written. No
// such file exists, so kustomize fails, and its error shows the user this name.
const interrupted = "gpuloom-render-was-interrupted-run-it-again"

// Update is what it takes to bring a directory up to date.
type Update struct {
	// Missing, Changed and Stale name the files to add, replace and remove.
	Missing, Changed, Stale []string

	dir   string
	files map[string][]byte
}

// Write brings dir up to date, and first calls removing for each file that it will delete. It holds the
// directory's lock from the first read to the last write, or two runs could leave a mixture of their files.
func Write(dir string, files map[string][]byte, removing func(name string)) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return dirlock.Do(dir, func() error {
		update, err := prepare(dir, files)
		if err != nil {
			return err
		}
		for _, name := range update.Stale {
			removing(name)
		}
		for _, step := range update.steps() {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Compare says how dir differs from the files that it should hold, and changes nothing.
func Compare(dir string, files map[string][]byte) (update *Update, err error) {
	err = dirlock.Do(dir, func() error {
		update, err = prepare(dir, files)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return &Update{Missing: slices.Sorted(maps.Keys(files))}, nil
	}
	return update, err
}

func prepare(dir string, files map[string][]byte) (*Update, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	u := &Update{dir: dir, files: files}
	missing := maps.Clone(files)
	var inTheWay []error
	for _, entry := range entries {
		name := entry.Name()
		want, wanted := files[name]
		// A file that is longer than this differs, even in UTF-16 with Windows's line ends.
		enough := int64(4*len(want) + len(header))
		content, err := readOurs(dir, entry, func(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, enough)) })
		if err != nil {
			return nil, err
		}
		delete(missing, name)
		switch {
		case content == nil && (wanted || name == "kustomization.yml" || name == "Kustomization"):
			inTheWay = append(inTheWay, fmt.Errorf("%s is in the way, and gpuloom did not write it; "+
				"move it, or render to a directory of its own and list that under resources", filepath.Join(dir, name)))
		case content != nil && !wanted:
			u.Stale = append(u.Stale, name)
		case wanted && !bytes.Equal(content, want):
			u.Changed = append(u.Changed, name)
		}
	}
	if inTheWay != nil {
		return nil, errors.Join(inTheWay...)
	}
	u.Missing = slices.Sorted(maps.Keys(missing))
	return u, nil
}

// Read returns the objects that gpuloom wrote to a directory. It reads each file by calling read.
func Read(dir string, read func(io.Reader) ([]byte, error)) (objects [][]byte, err error) {
	err = dirlock.Do(dir, func() error {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			switch content, err := readOurs(dir, entry, read); {
			case err != nil:
				return err
			case bytes.Equal(content, kustomization(interrupted)):
				return fmt.Errorf("a render into %s was interrupted; run it again", dir)
			case content != nil && entry.Name() != kustomizationFile:
				objects = append(objects, content)
			}
		}
		return err
	})
	return objects, err
}

// readOurs returns the content of a file that gpuloom wrote, and nil for anything else.
func readOurs(dir string, entry fs.DirEntry, read func(io.Reader) ([]byte, error)) ([]byte, error) {
	if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != ".yaml" {
		return nil, nil
	}
	file, err := os.Open(filepath.Join(dir, entry.Name()))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, int64(len(header))))
	if err != nil || !bytes.HasPrefix(decode.Plain(start), []byte(marker)) {
		return nil, err
	}
	content, err := read(io.MultiReader(bytes.NewReader(start), file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return decode.Plain(content), nil
}

// Needed reports whether the directory is out of date.
func (u *Update) Needed() bool { return len(u.Missing)+len(u.Changed)+len(u.Stale) > 0 }

// steps lists the writes in a safe order: the first breaks the kustomization on purpose, and the last restores
// it. Otherwise a run that is killed midway would leave a mixture of two stacks, which a GitOps tool would apply.
func (u *Update) steps() []func() error {
	scratch := filepath.Join(u.dir, dirlock.Scratch)
	steps := []func() error{func() error { return os.RemoveAll(scratch) }}
	if !u.Needed() {
		return steps
	}
	write := func(name string, content []byte) {
		steps = append(steps,
			func() error { return os.WriteFile(scratch, content, 0o666) },
			func() error { return os.Rename(scratch, filepath.Join(u.dir, name)) })
	}
	write(kustomizationFile, kustomization(interrupted))
	for _, name := range slices.Concat(u.Missing, u.Changed) {
		if name != kustomizationFile {
			write(name, u.files[name])
		}
	}
	for _, name := range u.Stale {
		steps = append(steps, func() error { return os.Remove(filepath.Join(u.dir, name)) })
	}
	write(kustomizationFile, u.files[kustomizationFile])
	return steps
}
