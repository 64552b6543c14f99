package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// savedAs are the ways in which editors, shells and Git save a text.
var savedAs = map[string]func(string) string{
	"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-8 with a mark": func(text string) string { return "\uFEFF" + text },
	"joined with cat":   func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "---\n", "---\n\uFEFF") },
	"UTF-16 and CRLF":   func(text string) string { return utf16(unicode.LittleEndian, strings.ReplaceAll(text, "\n", "\r\n")) },
	"big-endian UTF-16": func(text string) string { return utf16(unicode.BigEndian, text) },
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEveryRouteReadsAFileHoweverItWasSaved(t *testing.T) {
	const (
		head    = "# Our GPUs.\napiVersion: gpuloom.dev/v1alpha1\nkind: GPUStack\nspec:\n"
		patched = head + "  profile: talos\n  nvidia: {}\n  patches:\n  - target: {kind: DaemonSet}\n    patch: |\n" +
			"      - op: add\n        path: /spec/minReadySeconds\n        value: 7\n"
		ownProfile = head + "  profile: mine\n  nvidia: {}\n  profiles:\n  - name: mine\n    extends: talos\n"
		node       = "kind: Node\nmetadata:\n  name: NAME\n  labels: {nvidia.com/gpu.present: 'true'}\nstatus:\n  nodeInfo: {osImage: Ubuntu 24.04.1 LTS}\n"
		pod        = "kind: Pod\nmetadata: {name: NAME}\nspec:\n  containers:\n  - name: a\n    resources: {limits: {amd.com/gpu: 1}}\n"
		function   = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- kind: ConfigMap\n  metadata: {name: a}\n  data:\n    b: |\n      one\n      two\n" +
			"functionConfig:\n  apiVersion: gpuloom.dev/v1alpha1\n  kind: GPUStack\n  spec: {profile: talos, intel: {}}\n"
	)
	two := func(object string) string {
		return "# Two of them.\n" + strings.ReplaceAll(object, "NAME", "first") + "---\n" + strings.ReplaceAll(object, "NAME", "second")
	}
	spec := filepath.Join(t.TempDir(), "gpuloom.yaml")
	write(t, spec, patched)

	for route, c := range map[string]struct{ args, text, shows string }{
		"spec":          {"render -", "---\n" + patched, "minReadySeconds: 7"},
		"spec's fault":  {"check -", head + "  profile: talos\n  nvidea: {}\n", "stdin:6: spec.nvidea"},
		"own profile":   {"render -", ownProfile, "nvidia-device-plugin"},
		"nodes":         {"check " + spec + " --nodes -", two(node), "second"},
		"nodes' fault":  {"init --nodes -", two(node) + "spec: []\n", "line 15"},
		"nodes in JSON": {"check " + spec + " --nodes -", "{\n\"kind\": \"Node\",\n\"metadata\": {\"name\": \"a\"}\n}\n", "GPUs: none"},
		"workloads":     {"check " + spec + " --workloads -", two(pod), "Pod second"},
		"import":        {"import - --profile ubuntu --chart gpu-operator", "# From helm.\nUSER-SUPPLIED VALUES:\ndriver:\n  enabled: false\n---\nnope: 1\n", "stdin:6"},
		"function":      {"", function, "      one\n      two\n"},
	} {
		want := run(c.text, strings.Fields(c.args)...)
		require.Contains(t, want.stdout+want.stderr, c.shows, route)
		for saved, save := range savedAs {
			t.Run(route+"/"+saved, func(t *testing.T) {
				assert.Equal(t, want, run(save(c.text), strings.Fields(c.args)...))
			})
		}
	}
}

func TestARenderedDirectoryIsOursHoweverItWasSaved(t *testing.T) {
	spec := specText("profile: talos, intel: {}")
	for saved, save := range savedAs {
		t.Run(saved, func(t *testing.T) {
			dir := t.TempDir()
			require.Zero(t, run(spec, "render", "-", "-o", dir).status)
			for name, content := range readDir(t, dir) {
				write(t, filepath.Join(dir, name), save(content))
			}
			assert.Equal(t, outcome{}, run(spec, "render", "-", "-o", dir, "--check"))
		})
	}
}
