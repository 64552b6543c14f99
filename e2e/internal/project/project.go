// Package project finds the checkout's files and the programs that the tests run.
package project

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Path resolves a path that is relative to the root of the checkout.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for !exists(filepath.Join(dir, "e2e", "install.sh")) {
		require.NotEqual(t, dir, filepath.Dir(dir), "run the tests from inside the gpuloom checkout")
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, filepath.Join(elem...))
}

// Program returns the path of a program that `make e2e` has put under .cache. PATH is not searched, so the
// versions are the pinned ones. GPULOOM_KUBERNETES names another directory there for Kubernetes and etcd.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range []string{"bin", cmp.Or(os.Getenv("GPULOOM_KUBERNETES"), "kubernetes") + "/bin"} {
		if path := Path(t, ".cache", dir, name); exists(path) {
			return path
		}
	}
	t.Fatalf("%s is not under .cache; run `make e2e`, which runs e2e/install.sh and builds gpuloom", name)
	return ""
}

// BusyBox returns the path of the system's BusyBox.
func BusyBox(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("busybox")
	require.NoError(t, err, "run e2e/install.sh, which installs busybox-static")
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
