// Package host gives what `gpuloom host` prints to the real talosctl and API server.
package host

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

func inline(spec string) string {
	return "apiVersion: gpuloom.dev/v1alpha1\nkind: GPUStack\nspec: " + spec + "\n"
}

func host(t *testing.T, stdin string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), project.Program(t, "gpuloom"), append([]string{"host"}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "gpuloom host %v: %s", args, &stderr)
	return out
}
