package kubelet

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Dir is a host's root, an image or a volume. Names are paths within it, and no link leads out of it.
type Dir struct {
	t    testing.TB
	root *os.Root
}

func openDir(t testing.TB, dir string) Dir {
	t.Helper()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return Dir{t: t, root: root}
}

// Mkdir makes a directory and its parents.
func (d Dir) Mkdir(name string) {
	d.t.Helper()
	require.NoError(d.t, d.root.MkdirAll(relative(name), 0o755))
}

// Write makes or replaces a file in one step, so that a running script never reads a part of it.
func (d Dir) Write(name, text string) {
	d.t.Helper()
	d.Mkdir(path.Dir(name))
	require.NoError(d.t, d.root.WriteFile(".new", []byte(text), 0o644))
	require.NoError(d.t, d.root.Rename(".new", relative(name)))
}

// Symlink makes name a link to target.
func (d Dir) Symlink(target, name string) {
	d.t.Helper()
	d.Mkdir(path.Dir(name))
	require.NoError(d.t, d.root.Symlink(target, relative(name)))
}

// Remove removes a file that exists.
func (d Dir) Remove(name string) {
	d.t.Helper()
	require.NoError(d.t, d.root.Remove(relative(name)))
}

// Exists reports whether there is anything of that name.
func (d Dir) Exists(name string) bool {
	_, err := d.root.Lstat(relative(name))
	return err == nil
}

// List returns a directory's files by name: the text of each, or "-> TARGET" for a link.
func (d Dir) List(dir string) map[string]string {
	d.t.Helper()
	entries, err := fs.ReadDir(d.root.FS(), relative(dir))
	require.NoError(d.t, err)
	files := map[string]string{}
	for _, entry := range entries {
		name := relative(path.Join(dir, entry.Name()))
		if target, err := d.root.Readlink(name); err == nil {
			files[entry.Name()] = "-> " + target
			continue
		}
		text, err := d.root.ReadFile(name)
		require.NoError(d.t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func (d Dir) path(name string) string {
	return filepath.Join(d.root.Name(), name)
}

// socketAddress reaches a socket through its open directory, because its whole path may pass the limit of 107 bytes.
func (d Dir) socketAddress(name string) string {
	d.t.Helper()
	dir, err := d.root.Open(relative(path.Dir(name)))
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = dir.Close() })
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), path.Base(name))
}

func relative(name string) string {
	return path.Join(".", name)
}
