package finding

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextPutsAlikeNodesTogetherWithin80Columns(t *testing.T) {
	report := Report{Nodes: []Node{{Name: "cpu"}}}
	for i := range 6 {
		name := fmt.Sprint("gpu-", i)
		report.Nodes = append(report.Nodes, Node{name, []string{"nvidia"}, []string{"nfd-worker", "nvidia-gfd"}})
		report.Findings = append(report.Findings, Finding{"no-plugin", Error, name,
			"the plugin requires a label that this node lacks, \x1b[2Jand the message goes on for longer than a line", "add it"})
	}
	assert.Equal(t, `cpu
  GPUs: none
  pods: none
gpu-0, gpu-1, gpu-2 and 3 more
  GPUs: nvidia
  pods: nfd-worker, nvidia-gfd

error: no-plugin
  on:  gpu-0, gpu-1, gpu-2 and 3 more
  why: the plugin requires a label that this node lacks, [2Jand the message goes
       on for longer than a line
  fix: add it
  see: docs/check.md#no-plugin

1 error, 0 warnings
`, report.Text("docs/check.md", false))
	assert.Contains(t, report.Text("docs/check.md", true), "\x1b[1;31merror\x1b[0m: no-plugin")
}

func TestJSONHasNoNulls(t *testing.T) {
	text, err := Report{Nodes: []Node{{Name: "n"}}}.JSON()
	require.NoError(t, err)
	assert.JSONEq(t, `{"nodes": [{"name": "n", "gpus": [], "pods": []}], "findings": []}`, text)
}
