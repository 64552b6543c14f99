package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

var (
	nvidiaSpec = specText("profile: talos, nvidia: {}")
	intelSpec  = specText("profile: talos, intel: {}")
)

func TestRenderFindsTheSpec(t *testing.T) {
	dir := stacktest.Path("examples", "rhel")
	want := outcome{stdout: string(stacktest.Example(t, "rhel").YAML())}
	assert.Equal(t, want, run("", "render", dir))
	assert.Equal(t, want, run("", "render", filepath.Join(dir, "gpuloom.yaml")))
	assert.Equal(t, want, run(string(stacktest.ExampleSpec(t, "rhel")), "render", "-"))
	t.Chdir(dir)
	assert.Equal(t, want, run("", "render"))
	assert.Equal(t, outcome{1, "", "nope.yaml: no such file; name a spec, or a directory that holds gpuloom.yaml\n"}, run("", "render", "nope.yaml"))
}

func TestWarningsGoToStderr(t *testing.T) {
	got := run(specText("profile: talos, nvidia: {}, createNamespace: false"), "render", "-")
	assert.Equal(t, 0, got.status)
	assert.Contains(t, got.stderr, "warning: stdin:4: spec.createNamespace")
	assert.NotContains(t, got.stdout, "warning")
}

func TestDirectoryFollowsTheSpecAndKeepsOtherFiles(t *testing.T) {
	dir, fresh := filepath.Join(t.TempDir(), "a", "b"), t.TempDir()
	require.Equal(t, outcome{}, run(nvidiaSpec, "render", "-", "-o", dir))
	for _, d := range []string{dir, fresh} {
		write(t, filepath.Join(d, "mine.yaml"), "kind: Mine\n")
	}
	assert.Contains(t, run(intelSpec, "render", "-", "-o", dir).stderr, "removing "+filepath.Join(dir, "nvidia.runtimeclass.yaml"))
	require.NoError(t, generator.WriteDir(fresh, stacktest.RenderFile(t, []byte(intelSpec)).Manifests))
	assert.Equal(t, readDir(t, fresh), readDir(t, dir))
	assert.Equal(t, "kind: Mine\n", readDir(t, dir)["mine.yaml"])
}

func TestRefusalLeavesTheDirectoryUntouched(t *testing.T) {
	for foreign, stdin := range map[string]string{
		"README.md":                          specText("profile: talos, nvidia: {driver: {mode: container}}"),
		"intel-device-plugin.daemonset.yaml": intelSpec,
		"kustomization.yaml":                 intelSpec,
		"kustomization.yml":                  intelSpec,
		"Kustomization":                      intelSpec,
	} {
		dir := t.TempDir()
		require.Equal(t, outcome{}, run(nvidiaSpec, "render", "-", "-o", dir))
		write(t, filepath.Join(dir, foreign), "mine\n")
		before := readDir(t, dir)
		got := run(stdin, "render", "-", "-o", dir)
		assert.Equal(t, 1, got.status, foreign)
		assert.Empty(t, got.stdout, foreign)
		assert.NotEmpty(t, got.stderr, foreign)
		assert.Equal(t, before, readDir(t, dir), foreign)
	}
}

func TestCheckReportsDriftAndWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	check := func() outcome { return run(nvidiaSpec, "render", "-", "-o", dir, "--check") }
	assert.Equal(t, 1, check().status)
	assert.NoDirExists(t, dir)

	require.Equal(t, outcome{}, run(nvidiaSpec, "render", "-", "-o", dir))
	files := readDir(t, dir)
	write(t, filepath.Join(dir, "kustomization.yaml"), "\uFEFF"+strings.ReplaceAll(files["kustomization.yaml"], "\n", "\r\n"))
	assert.Equal(t, outcome{}, check(), "a Windows checkout is no drift")

	write(t, filepath.Join(dir, "nvidia-gfd.daemonset.yaml"), files["nvidia-gfd.daemonset.yaml"]+"edited: true\n")
	require.NoError(t, os.Rename(filepath.Join(dir, "nvidia.runtimeclass.yaml"), filepath.Join(dir, "old.yaml")))
	before := readDir(t, dir)
	got := check()
	assert.Equal(t, 1, got.status)
	assert.Equal(t, "missing nvidia.runtimeclass.yaml\nchanged nvidia-gfd.daemonset.yaml\nstale   old.yaml\n", got.stdout)
	assert.Equal(t, before, readDir(t, dir))
}
