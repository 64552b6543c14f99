package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestLockEditsInPlaceAndASecondRunWritesNothing(t *testing.T) {
	r := newRegistries(t)
	head := "\uFEFF# Ours.\r\nkind: GPUStack\r\napiVersion: gpuloom.dev/v1alpha1\r\nspec:\r\n    images:\r\n        digests: # pins\r\n"
	tail := "    profile: 'talos'   # why\r\n    amd: {}\r\n"
	spec := head + "            old.example.com/gone:1: sha256:" + strings.Repeat("0", 64) + "\r\n" + tail
	r.publish(t, spec)
	path, read := saveSpec(t, spec)

	assert.Contains(t, r.mustRun(t, "", "lock", filepath.Dir(path)).stderr, "dropped old.example.com/gone:1\n")
	var pins strings.Builder
	for _, image := range podImages(t, read()) {
		pins.WriteString("            " + strings.Replace(image, "@", ": ", 1) + "\r\n")
	}
	assert.Equal(t, head+pins.String()+tail, read())
	assert.Equal(t, read(), r.mustRun(t, spec, "lock", "-").stdout)

	before, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, outcome{0, "", path + " is up to date\n"}, r.run("", "lock", path))
	after, err := os.Stat(path)
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after))

	r.publish(t, spec)
	assert.Regexp(t, `^(changed \S+, which was sha256:\S+\n)+$`, r.mustRun(t, "", "lock", path).stderr)
}

func TestLockNamesEveryMissingImageAndChangesNothing(t *testing.T) {
	r, spec := newRegistries(t), specText(mirroredAMD)
	r.publish(t, spec)
	images := podImages(t, spec)
	r.mirror.publish(t, images[0])
	path, _ := saveSpec(t, spec)

	got := r.run("", "lock", path)
	assert.Equal(t, 1, got.status)
	lines := strings.Split(strings.TrimSpace(got.stderr), "\n")
	require.Len(t, lines, len(images)-1, "a missing tag is not retried")
	for i, image := range images[1:] {
		assert.Contains(t, lines[i], image+": not found: "+mirrorHost+" answered 404")
	}
	assert.Equal(t, map[string]string{defaultSpec: spec}, readDir(t, filepath.Dir(path)))
}

func TestAnInterruptedLockChangesNothing(t *testing.T) {
	binary := stacktest.Binary(t)
	newRegistries(t)
	hanging, asked := newFakeRegistry(t, (*httptest.Server).StartTLS), make(chan struct{})
	tell := sync.OnceFunc(func() { close(asked) })
	hanging.setGate(func(_ http.ResponseWriter, request *http.Request) bool {
		tell()
		<-request.Context().Done()
		return true
	})
	spec := specText(`profile: talos, amd: {}, images: {registry: "` + hanging.Listener.Addr().String() + `"}`)
	path, _ := saveSpec(t, spec)
	var stderr strings.Builder
	lock := exec.CommandContext(t.Context(), binary, "lock", "--insecure", path)
	lock.Stderr = &stderr
	require.NoError(t, lock.Start())
	ended := make(chan error, 1)
	go func() { ended <- lock.Wait() }()
	select {
	case <-asked:
	case <-ended:
		require.Fail(t, "ended before it asked", stderr.String())
	}

	require.NoError(t, lock.Process.Signal(os.Interrupt))
	assert.EqualError(t, <-ended, "exit status 1")
	assert.Equal(t, "interrupted; the spec is unchanged\n", stderr.String())
	assert.Equal(t, map[string]string{defaultSpec: spec}, readDir(t, filepath.Dir(path)))
}
