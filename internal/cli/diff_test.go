package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestDiffReadsSpecsAndOutputAlike(t *testing.T) {
	example := stacktest.Path("examples", "rhel")
	stream := string(stacktest.Example(t, "rhel").YAML())
	same := outcome{stdout: "No changes.\n"}
	assert.Equal(t, same, run("", "diff", stacktest.Path("golden", "rhel"), example))
	assert.Equal(t, same, run(stream, "diff", "-", filepath.Join(example, "gpuloom.yaml")))
	assert.Equal(t, same, run("\uFEFF---\n"+strings.ReplaceAll(stream, "\n", "\r\n"), "diff", example, "-"))
	assert.Contains(t, run("", "diff", "-", example).stdout, "nvidia-device-plugin starts", "nothing before is a first install")
}

func TestDiffQuotesThePathInItsCommand(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "it's $(new).yaml", intelSpec)
	assert.Contains(t, run(nvidiaSpec, "diff", "-", "it's $(new).yaml").stdout, `gpuloom render 'it'\''s $(new).yaml' | kubectl apply -f -`)
}

func TestDiffRefusals(t *testing.T) {
	example := stacktest.Path("examples", "rhel")
	for stdin, want := range map[string]string{
		"":                       "- is empty",
		"NAME STATUS\na Ready\n": "neither a GPUStack nor rendered output",
		specText("profile: talos, nvidia: {drivr: {}}"): "spec.nvidia.drivr: unknown field",
	} {
		got := run(stdin, "diff", example, "-")
		assert.Equal(t, 1, got.status)
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, want)
	}
	assert.Equal(t, 2, run("", "diff", "-", "-").status)
	assert.Equal(t, 2, run("", "diff", example, example, "--format", "xml").status)
}
