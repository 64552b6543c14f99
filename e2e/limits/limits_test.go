// Package limits shows that input past each stated limit is refused before it costs much.
package limits

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

const head = "apiVersion: gpuloom.dev/v1alpha1\nkind: GPUStack\nspec:\n  profile: rhel\n  nvidia: {}\n"

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestInputPastALimitIsRefusedCheaply(t *testing.T) {
	aliases := "a0: &a0 [x]\n" + repeat(40, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n")
	labels := repeat(60, "      example.com/label-%d: value-%d\n")
	yamlNodes := "apiVersion: v1\nitems:\n" + repeat(12_000, "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d-%d\n    labels:\n"+labels) + "kind: List\n"
	jsonNode := `{"kind": "Node", "metadata": {"name": "n%d-%d", "labels": {` + repeat(60, `"example.com/label-%d": "value-%d", `) + `"a": "b"}}}`
	jsonNodes := `{"apiVersion": "v1", "items": [` + strings.TrimSuffix(repeat(12_000, jsonNode+",\n"), ",\n") + `], "kind": "List"}`
	check := "check " + project.Path(t, "examples", "rhel") + " --nodes -"

	for name, c := range map[string]struct{ args, stdin, want string }{
		"endless spec":   {"render /dev/zero", "", "limit of 1 MiB"},
		"large spec":     {"render -", head + strings.Repeat("# filler\n", 1<<22), "limit of 1 MiB"},
		"aliases":        {"render -", aliases, "expand past the size limit"},
		"patch aliases":  {"render -", head + fmt.Sprintf("  patches: [{patch: %q}]\n", aliases), "expand past the size limit"},
		"pools":          {"render -", head + "  pools:\n" + repeat(2_000, "  - {name: p%d, values: [v%d]}\n"), "limit of 256 pool values"},
		"tiny items":     {"render -", head + "  osVersions: [" + strings.Repeat("a,", 500_000) + "]\n", "limit of 50,000 keys and list items"},
		"function input": {"", "kind: ResourceList\napiVersion: config.kubernetes.io/v1\nitems: []\nfunctionConfig:\n  " + strings.ReplaceAll(aliases, "\n", "\n  "), "expand past the size limit"},
		"YAML nodes":     {check, yamlNodes, "10,000"},
		"JSON nodes":     {check, jsonNodes, "10,000"},
	} {
		t.Run(name, func(t *testing.T) {
			// The kernel enforces both: one second of CPU time, which other load does not use up, and 100 MiB.
			command := exec.Command("prlimit", append([]string{"--cpu=1", fmt.Sprint("--data=", 100<<20), project.Program(t, "gpuloom")}, strings.Fields(c.args)...)...)
			var stderr bytes.Buffer
			command.Stdin, command.Stderr = strings.NewReader(c.stdin), &stderr
			require.Error(t, command.Run())
			assert.Equal(t, 1, command.ProcessState.ExitCode(), "%.300s", &stderr)
			assert.Contains(t, fmt.Sprintf("%.300s", &stderr), c.want)
		})
	}
}
