package nodes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

const (
	yamlNode = "kind: Node\nmetadata: {name: n%d, labels: {a: '8.10', b: '\"]} x'}}\n"
	jsonNode = `{"kind": "Node", "metadata": {"name": "n%d", "labels": {"a": "8.10", "b": "\"]} x"}, "annotations": {"c": "\\", "d": ""}}}`
)

func forms(count int) map[string]string {
	join := func(format, gap string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, gap)
	}
	list := "# Saved.\nitems:\n" + join("- "+strings.Replace(yamlNode, "\n", "\n  ", 1), "") + "kind: List\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n"))
	return map[string]string{
		"list": list, "PowerShell": utf16, "documents": "---\n" + join(yamlNode, "---\n") + "---\n",
		"Latin-1": "# Caf\xe9\n" + list, "joined JSON": join("\ufeff"+jsonNode, ""),
		"joined files": join("\ufeff"+yamlNode, "---\n"),
		"JSON":         "\ufeff{\n \"kind\": \"NodeList\", \"items\": [" + join(jsonNode, ",\n") + "]}\n", "JSON stream": join(jsonNode, "\n"),
	}
}

func TestEveryFormUpToTheLimit(t *testing.T) {
	for name, text := range forms(limit.Nodes) {
		got, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		require.Len(t, got, limit.Nodes, name)
		assert.Equal(t, map[string]string{"a": "8.10", "b": `"]} x`}, got[limit.Nodes-1].Labels, name)
	}
	for name, text := range forms(limit.Nodes + 1) {
		err := eachPiece(strings.NewReader(text), func(piece) error { return assert.AnError })
		assert.ErrorIs(t, err, errTooMany, "%s is refused before any of it is parsed", name)
	}
}

func TestAnythingElseGetsTheCommand(t *testing.T) {
	for _, text := range []string{
		"", "NAME STATUS\nn1 Ready\n", "Name: n1\n", "items: []", "kind: Pod", "items: [{kind: Pod, metadata: {name: a}}]", "items: [null]",
		`{"items": [{`, "\x00\xff", strings.Repeat("x", maxPiece+1), forms(1)["documents"] + forms(1)["documents"],
	} {
		_, err := Read(strings.NewReader(text))
		assert.ErrorContains(t, err, listCommand, "%.40q", text)
	}
}

func TestAWrongTypeIsPlaced(t *testing.T) {
	_, err := Read(strings.NewReader("kind: Node\nmetadata:\n  name: [a]\n"))
	assert.ErrorContains(t, err, "(line 3: unexpected seq)")
}

func FuzzRead(f *testing.F) {
	for _, text := range forms(2) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Read(strings.NewReader(text))
		if err != nil {
			require.ErrorContains(t, err, "kubectl get nodes")
			return
		}
		require.NotEmpty(t, got)
		require.NotContains(t, got, nil)
	})
}
