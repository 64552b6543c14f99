package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func assertFailsWithNoOutput(t *testing.T, got outcome, cause string) {
	t.Helper()
	assert.NotZero(t, got.status, "Argo CD would prune the stack")
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, cause)
}

func TestArgoCDNeverSucceedsWithoutTheStack(t *testing.T) {
	t.Chdir(t.TempDir())
	assertFailsWithNoOutput(t, run("", "argocd", "generate"), "gpuloom.yaml: no such file")
	write(t, "gpuloom.yaml", "")
	assertFailsWithNoOutput(t, run("", "argocd", "generate"), "the file is empty")

	write(t, "gpuloom.yaml", nvidiaSpec)
	assertFailsWithNoOutput(t, run("", "argocd"), "missing command")
	assertFailsWithNoOutput(t, run("", "argocd", "generat"), "unknown command")
	t.Setenv("ARGOCD_APP_PARAMETERS", "null")
	assert.Equal(t, outcome{stdout: string(stacktest.RenderFile(t, []byte(nvidiaSpec)).YAML())}, run("", "argocd", "generate"))

	t.Setenv("ARGOCD_APP_PARAMETERS", `[{"name":"profile","string":"rhel"}]`)
	assertFailsWithNoOutput(t, run("", "argocd", "generate"), "gpuloom takes none")
}
