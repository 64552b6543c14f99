package delivery

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

const (
	module  = "github.com/gpuloom/gpuloom"
	version = "v0.0.1"
)

// taggedRepository commits the working tree, as it is now, to a new repository, and tags it with version.
func taggedRepository(t *testing.T) string {
	list := exec.Command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ":!golden")
	list.Dir = project.Path(t)
	dir := t.TempDir()
	for file := range strings.SplitSeq(strings.TrimSuffix(run(t, list), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(list.Dir, file))
		if os.IsNotExist(err) { // deleted, and not yet committed
			continue
		}
		require.NoError(t, err)
		write(t, filepath.Join(dir, file), string(content))
	}
	for _, args := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test", "tag " + version} {
		run(t, command(t, dir, "git", strings.Fields(args)...))
	}
	return dir
}

// assertInstalled runs a binary far from the checkout, with no environment.
func assertInstalled(t *testing.T, binary string) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "gpuloom.yaml"), exampleSpec(t, "rhel"))
	output := func(arg string) string {
		cmd := command(t, dir, binary, arg)
		cmd.Env = []string{}
		return run(t, cmd)
	}
	assert.Equal(t, rendered(t, "rhel"), parse(t, output("render")))
	assert.Contains(t, output("version"), "gpuloom "+version+"\n")
}

func TestPackageRendersAnExample(t *testing.T) {
	t.Parallel()
	repository, goreleaser := taggedRepository(t), project.Program(t, "goreleaser")
	platform := runtime.GOOS + "_" + runtime.GOARCH
	config, thisPlatform := read(t, filepath.Join(repository, ".goreleaser.yaml")), filepath.Join(t.TempDir(), "goreleaser.yaml")
	targets := regexp.MustCompile(`targets: \[.*\]`)
	require.Contains(t, targets.FindString(config), platform)
	write(t, thisPlatform, targets.ReplaceAllString(config, "targets: ["+platform+"]"))

	run(t, with(command(t, repository, goreleaser, "release", "--snapshot", "--config", thisPlatform), "GOFLAGS=-buildvcs=false"))

	archives, err := filepath.Glob(filepath.Join(repository, "dist", "packages", "gpuloom_*_"+platform+".tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	unpacked := t.TempDir()
	run(t, command(t, unpacked, "tar", "--extract", "--file", archives[0]))
	assert.FileExists(t, filepath.Join(unpacked, "NOTICE"))
	assertInstalled(t, filepath.Join(unpacked, "gpuloom"))
}

func TestGoInstallFromGitRendersAnExample(t *testing.T) {
	t.Parallel()
	repository, bin := taggedRepository(t), t.TempDir()
	downloads := filepath.Join(strings.TrimSpace(run(t, command(t, bin, "go", "env", "GOMODCACHE"))), "cache", "download")

	run(t, with(command(t, bin, "go", "install", module+"/cmd/gpuloom@"+version),
		"GOBIN="+bin, "GOPRIVATE="+module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		// The made-up version stays out of the user's module cache, which only supplies the dependencies.
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+downloads, "GOSUMDB=off",
		// With the flags of `make build`, little has to be compiled.
		"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0"))

	assertInstalled(t, filepath.Join(bin, "gpuloom"))
}
