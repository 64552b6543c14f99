package cli

import (
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/render/dirlock"
)

// stall holds up whoever writes to it, until it is closed.
type stall chan struct{}

func (s stall) Write(text []byte) (int, error) {
	<-s
	return len(text), nil
}

// pausedRender starts to turn a directory from NVIDIA's stack into Intel's, and stops that run where it names
// the first file that it will remove. By then it has read the directory.
func pausedRender(t *testing.T) (dir string, resume func()) {
	dir = t.TempDir()
	require.Equal(t, outcome{}, run(nvidiaSpec, "render", "-", "-o", dir))
	stderr, done := make(stall), make(chan struct{})
	go func() {
		defer close(done)
		assert.Zero(t, Run([]string{"render", "-", "-o", dir}, strings.NewReader(intelSpec), io.Discard, stderr))
	}()
	synctest.Wait()
	return dir, func() {
		close(stderr)
		<-done
	}
}

func TestSecondRunWaitsForARender(t *testing.T) {
	amdSpec := specText("profile: talos, amd: {}")
	holds := func(t *testing.T, dir, spec string) {
		assert.Equal(t, outcome{}, run(spec, "render", "-", "-o", dir, "--check"))
		assert.Len(t, readDir(t, dir), len(stacktest.RenderFile(t, []byte(spec)).Files()), "no other file is left")
	}
	for name, c := range map[string]struct {
		second func(t *testing.T, dir string)
		left   string
	}{
		"render": {func(t *testing.T, dir string) { assert.Zero(t, run(amdSpec, "render", "-", "-o", dir).status) }, amdSpec},
		"WriteDir": {func(t *testing.T, dir string) {
			assert.NoError(t, generator.WriteDir(dir, stacktest.RenderFile(t, []byte(amdSpec)).Manifests))
		}, amdSpec},
		"render --check": {func(t *testing.T, dir string) { holds(t, dir, intelSpec) }, intelSpec},
		"diff": {func(t *testing.T, dir string) {
			assert.Equal(t, outcome{stdout: "No changes.\n"}, run(intelSpec, "diff", dir, "-"))
		}, intelSpec},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				dir, resume := pausedRender(t)
				done := make(chan struct{})
				go func() {
					defer close(done)
					c.second(t, dir)
				}()
				synctest.Wait()
				resume()
				<-done
				holds(t, dir, c.left)
			})
		})
	}
}

func TestSecondRunGivesUpOnARenderThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, resume := pausedRender(t)
		defer resume()
		before := readDir(t, dir)
		got := run(specText("profile: talos, amd: {}"), "render", "-", "-o", dir)
		assert.Equal(t, 1, got.status)
		assert.Contains(t, got.stderr, dir+": another gpuloom, or another program, has kept this directory locked for 30s")
		assert.True(t, assert.ObjectsAreEqual(before, readDir(t, dir)), "the directory is untouched")
	})
}

func TestBundlesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, saved := t.TempDir(), make(chan error, 1)
		name := filepath.Join(dir, "evidence.json")
		require.NoError(t, dirlock.Do(dir, func() error {
			go func() { saved <- writeBundle(name, nil) }()
			synctest.Wait()
			assert.NoFileExists(t, name)
			return nil
		}))
		assert.NoError(t, <-saved)
		assert.FileExists(t, name)
	})
}
