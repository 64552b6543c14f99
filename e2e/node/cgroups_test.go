package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
)

// cgroup is the node's own group in one hierarchy. The node sees it as the root. Under cgroup v2 it has only a Dir.
type cgroup struct {
	Hierarchy, Controllers, Dir string
}

// newCgroups makes a child of each group that the test is in, and removes it with all that the node made in it.
func newCgroups(t *testing.T) []cgroup {
	memberships, err := os.ReadFile("/proc/self/cgroup")
	require.NoError(t, err)
	var groups []cgroup
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		c := cgroup{Controllers: fields[1], Hierarchy: strings.TrimPrefix(fields[1], "name=")}
		if c.Controllers == "" { // cgroup v2
			continue
		}
		parent := filepath.Join("/sys/fs/cgroup", c.Hierarchy, fields[2])
		c.Dir, err = os.MkdirTemp(parent, "gpuloom-e2e-")
		require.NoError(t, err)
		t.Cleanup(func() { removeCgroup(t, c.Dir) })
		require.NoError(t, os.Chmod(c.Dir, 0o755))
		if c.Hierarchy == "cpuset" { // A new one has no CPUs, and takes no process.
			for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
				copyFile(t, filepath.Join(parent, name), filepath.Join(c.Dir, name))
			}
		}
		groups = append(groups, c)
	}
	if groups == nil {
		// Under v2, a group that holds processes, as the test's does, can hand down no controller.
		dir, err := os.MkdirTemp("/sys/fs/cgroup", "gpuloom-e2e-")
		require.NoError(t, err)
		t.Cleanup(func() { removeCgroup(t, dir) })
		groups = []cgroup{{Dir: dir}}
	}
	return groups
}

// handDownControllers moves this process to a leaf of a v2 group, so that containers can get its controllers.
func (c cgroup) handDownControllers() error {
	controllers, err := os.ReadFile(c.Dir + "/cgroup.controllers")
	return errors.Join(err,
		os.Mkdir(c.Dir+"/init", 0o755),
		os.WriteFile(c.Dir+"/init/cgroup.procs", []byte("0"), 0),
		os.WriteFile(c.Dir+"/cgroup.subtree_control", []byte("+"+strings.Join(strings.Fields(string(controllers)), " +")), 0))
}

func (c cgroup) mount() mount {
	if c.Controllers == "" {
		return mount{"cgroup2", "/sys/fs/cgroup", "cgroup2", 0, ""}
	}
	return mount{"cgroup", "/sys/fs/cgroup/" + c.Hierarchy, "cgroup", 0, c.Controllers}
}

func removeCgroup(t *testing.T, top string) {
	var dirs []string
	assert.NoError(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	}))
	for _, dir := range slices.Backward(dirs) {
		await.Until(t, "a cgroup to empty", func() error { return os.Remove(dir) })
	}
}
