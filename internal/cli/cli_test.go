package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func run(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func specText(body string) string { return string(stacktest.Spec(body)) }

func readDir(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
}

func TestWrongUsageExits2(t *testing.T) {
	for _, line := range []string{"rendr", "render a b", "render --check", "render -o -", "render --nope", "profiles x"} {
		got := run("", strings.Fields(line)...)
		assert.Equal(t, 2, got.status, line)
		assert.Empty(t, got.stdout, line)
		assert.Contains(t, got.stderr, "--help", line)
	}
}

func TestReferenceCommands(t *testing.T) {
	for line, want := range map[string]string{
		"profiles":                        "nvidia.driver.mode: container, preinstalled",
		"version":                         "releases: 2026-12",
		"completion bash":                 "__start_gpuloom",
		"--help":                          "render",
		"schema":                          `"additionalProperties": false`,
		"explain":                         "  profile (string)",
		"explain nvidia.driver":           "  mode (one of preinstalled, container)\n    Only container",
		"explain spec.tolerations[0].key": "spec.tolerations.key (string)",
	} {
		got := run("", strings.Fields(line)...)
		assert.Equal(t, 0, got.status, line)
		assert.Contains(t, got.stdout, want)
		assert.Empty(t, got.stderr, line)
	}
}

func TestNoArgumentsAndNoResourceListFails(t *testing.T) {
	for _, stdin := range []string{"", specText("profile: talos, nvidia: {}")} {
		got := run(stdin)
		assert.Equal(t, 1, got.status)
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, "gpuloom render")
	}
}

func TestExplainSuggestsAField(t *testing.T) {
	assert.Equal(t, outcome{1, "", "spec.nvidia.drivr: unknown field; did you mean \"driver\"?\n"}, run("", "explain", "nvidia.drivr"))
	assert.Equal(t, outcome{1, "", "spec.profile has no fields\n"}, run("", "explain", "profile.name"))
}
