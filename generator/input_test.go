package generator_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const cleanSpec = `apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
metadata: {name: gpu}
spec:
  profile: rhel
  nodeSelector: {team: ml}
  nvidia:
    detect: {team: ml}
    update: {strategy: RollingUpdate}
`

func utf16LE(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestSpecsAsPeopleSaveThem(t *testing.T) {
	edit := func(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(cleanSpec) }
	want := RenderFile(t, []byte(cleanSpec)).YAML()
	for name, spec := range map[string]string{
		"CRLF":            edit("\n", "\r\n"),
		"byte-order mark": "\uFEFF" + cleanSpec,
		"PowerShell":      utf16LE(edit("\n", "\r\n")),
		"comments":        "# GPUs\n" + edit("\n", " # note\n"),
		"separators":      "---\n# nothing\n---\n" + cleanSpec + "---\n",
		"no last newline": strings.TrimSpace(cleanSpec),
		"anchors":         edit("nodeSelector: ", "nodeSelector: &ml ", "detect: {team: ml}", "detect: *ml"),
		"merge key":       edit("nodeSelector: ", "nodeSelector: &ml ", "detect: {team: ml}", "detect: {<<: [*ml, {team: other}]}"),
		"letter case":     edit("rhel", "RHEL", "RollingUpdate", `" rollingupdate"`),
		"other metadata":  edit("{name: gpu}", "{name: other, namespace: elsewhere, labels: {a: b}}"),
		"defaults":        cleanSpec + "  release: 2026-12\n  runtime: containerd\n  intel: {enabled: false}\n",
		"JSON": "{\n\t\"apiVersion\": \"gpuloom.dev/v1alpha1\",\n\t\"kind\": \"GPUStack\",\n\t\"spec\": {\"profile\":\"rhel\"," +
			`"nodeSelector":{"team":"ml"},"nvidia":{"detect":{"team":"ml"},"update":{"strategy":"RollingUpdate"}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, string(want), string(RenderFile(t, []byte(spec)).YAML()))
		})
	}
}

// refusal returns the error for a file, from whichever stage finds it.
func refusal(t *testing.T, spec []byte) string {
	t.Helper()
	stack, err := generator.Parse("gpuloom.yaml", spec)
	if err == nil {
		_, err = generator.Render(stack)
	}
	require.Error(t, err, "%.500s", spec)
	return err.Error()
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	assert.Equal(t, `gpuloom.yaml:5: spec.osVersions[0]: found the number 1.10; quote it as you wrote it, because tools such as kustomize turn 8.10 into 8.1
gpuloom.yaml:6: spec.intel: found no value; write `+"`intel: {}`"+`, or indent its keys below it
gpuloom.yaml:9: spec.nvidia.driver.mod: unknown field; did you mean "mode"?
gpuloom.yaml:10: spec.nvidia.toolkit.mode: profile talos takes no container toolkit: Talos has a read-only root and loads only its own signed modules, so both come as system extensions; write `+"`preinstalled`"+`, or remove the key
gpuloom.yaml:11: spec.profile: repeated key, first on line 4; merge the two`,
		refusal(t, []byte(`apiVersion: gpuloom.dev/v1alpha1
kind: GPUStack
spec:
  profile: talos
  osVersions: [1.10]
  intel:
  nvidia:
    driver:
      mod: container
    toolkit: {mode: container}
  profile: rhel
`)))
}

func TestUnreadableFiles(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for spec, want := range map[string]string{
		"":                          "gpuloom.yaml: the file is empty; write a GPUStack",
		"# only a comment\n---\n":   "gpuloom.yaml: the file is empty",
		"- a\n":                     "gpuloom.yaml:1: found a list; write a GPUStack",
		"spec:\n\tprofile: talos\n": "gpuloom.yaml:2: not valid YAML: found character that cannot start any token; indent with spaces, not tabs",
		"a: b\nspec:\n  nvidia: {}\n    driver: {}\n":   "gpuloom.yaml:4: not valid YAML: did not find expected key; line this key up",
		cleanSpec + "---\n" + cleanSpec:                 "gpuloom.yaml:11: a second YAML document",
		cleanSpec + strings.Repeat("#", 1<<20):          "gpuloom.yaml: larger than the limit of 1 MiB",
		bomb:                                            "gpuloom.yaml:1: aliases contain themselves or expand past the size limit",
		"spec: &s {<<: *s}":                             "gpuloom.yaml:1: aliases contain themselves",
		"kind: Kustomization\nresources: []\n":          "gpuloom.yaml:1: kind: found a Kustomization; gpuloom reads `kind: GPUStack`",
		strings.Replace(cleanSpec, "v1alpha1", "v2", 1): "gpuloom.yaml:1: apiVersion: found \"gpuloom.dev/v2\"; write `apiVersion: gpuloom.dev/v1alpha1`",
	} {
		got := refusal(t, []byte(spec))
		assert.True(t, strings.HasPrefix(got, want) && !strings.Contains(got, "\n"), "want %s\ngot  %s", want, got)
	}
}

func TestErrorsAreCapped(t *testing.T) {
	lines := strings.Split(refusal(t, Spec("profile: rhel, nvidia: {}, osVersions: ["+strings.Repeat("1, ", 5000)+"]")), "\n")
	assert.Len(t, lines, 101)
	assert.Contains(t, lines[100], "too many errors")
}
