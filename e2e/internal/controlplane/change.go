package controlplane

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// ChangeAsDiffSays gives a shell exactly the commands that `gpuloom diff` prints for going from a stack to a spec,
// which is in the form that stack.Inline takes.
func (c *Cluster) ChangeAsDiffSays(old stack.Stack, spec string) {
	c.t.Helper()
	dir := c.t.TempDir()
	require.NoError(c.t, os.WriteFile(filepath.Join(dir, "old.yaml"), old.YAML, 0o600))
	require.NoError(c.t, os.WriteFile(filepath.Join(dir, "new.yaml"), []byte(stack.Document(spec)), 0o600))
	path := filepath.Dir(project.Program(c.t, "gpuloom")) + ":" + filepath.Dir(project.Program(c.t, "kubectl"))
	shell := func(script string) string {
		cmd := exec.CommandContext(c.t.Context(), "/bin/sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, append(c.kubectlEnv(), "PATH="+path)
		output, err := cmd.CombinedOutput()
		require.NoError(c.t, err, "%s\n%s", script, output)
		return string(output)
	}
	report := shell("gpuloom diff old.yaml new.yaml")
	_, commands, found := strings.Cut(report, "With kubectl:\n")
	require.True(c.t, found, "diff printed no commands:\n%s", report)
	shell(commands)
}
