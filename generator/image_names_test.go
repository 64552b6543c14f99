package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestEveryImageOfEveryExampleParses(t *testing.T) {
	for _, example := range Examples(t) {
		seen := 0
		for _, document := range strings.Split(string(Example(t, example).YAML()), "\n---\n") {
			var workload struct {
				Spec struct{ Template corev1.PodTemplateSpec }
			}
			require.NoError(t, yaml.Unmarshal([]byte(document), &workload))
			for _, c := range append(workload.Spec.Template.Spec.InitContainers, workload.Spec.Template.Spec.Containers...) {
				_, err := name.ParseReference(c.Image, name.StrictValidation)
				assert.NoError(t, err, example)
				seen++
			}
		}
		assert.NotZero(t, seen, example)
	}
}

// setImage is a patch that gives Intel's plugin an image.
func setImage(image string) string {
	return fmt.Sprintf(`{target: {kind: DaemonSet, name: intel-device-plugin}, patch: '[{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]'}`, image)
}

func TestABadImageNameIsRefusedWhereItWasWritten(t *testing.T) {
	const (
		otherPatch = `{target: {kind: DaemonSet}, patch: '[{op: add, path: /spec/minReadySeconds, value: 1}]'}`
		volume     = `{target: {kind: DaemonSet, name: intel-device-plugin}, patch: '[{op: add, path: /spec/template/spec/volumes/-, value: {name: v, image: {reference: A/b}}}]'}`
		openShift  = `profile: openshift, nfd: {mode: existing}, osVersions: ["4.19"], nvidia: {driver: {toolkitImages: {9.6.20250715-0: "quay.io/a:%s"}}}`
		precompile = `profile: own, nvidia: {driver: {version: "580", kernels: [%s]}}, ` +
			`profiles: [{name: own, extends: ubuntu, nvidia: {driverImages: [{id: ubuntu, versionID: "1", osVersions: "1", kernels: ".*", tag: %[1]s}]}}]`
	)
	long := func(n int) string { return strings.Repeat("a", n) }
	refusals := map[string]string{
		intelOnly + "{registry: m.example/" + long(240) + "}":                             "spec.images.registry: the image m.example/aaa",
		intelOnly + "{registry: m.example/a..b}":                                          "spec.images.registry: not a registry",
		intelOnly + "{overrides: [{name: busybox, newTag: " + long(129) + "}]}":           "spec.images.overrides[0].newTag: ",
		intelOnly + "{overrides: [{name: busybox, newName: Mirror/shell}]}":               "spec.images.overrides[0].newName: ",
		intelOnly + "{overrides: [{name: busybox, newName: m.io/" + long(256) + "}]}":     "spec.images.overrides[0].newName: ",
		intelOnly + "{}, patches: [" + volume + "]":                                       "spec.patches[0]: DaemonSet intel-device-plugin: the image of volume v is not a valid image name",
		intelOnly + "{registry: m.example}, patches: [" + setImage("example.com/A") + "]": "spec.patches[0]: ",
		fmt.Sprintf(openShift, long(129)):                                                 "spec.nvidia.driver.toolkitImages[9.6.20250715-0]: ",
		fmt.Sprintf(precompile, long(63)):                                                 "spec.nvidia.driver.kernels[0]: ",
	}
	for _, image := range []string{
		"example.com/Team/plugin:v1", "example.com/a:v 1", "https://example.com/a", "example.com/a@sha256:abc", "example.com/a:" + long(129), "$(IMAGE)",
		// go-containerregistry permits these, and the kubelet does not.
		"example.com//a", "example.com/a:-v1", "example.com/-a", "example.com/a/",
	} {
		refusals[intelOnly+"{}, patches: ["+otherPatch+", "+setImage(image)+", "+otherPatch+"]"] = "spec.patches[1]: DaemonSet intel-device-plugin: the image of container intel-device-plugin is not"
	}
	assertRefusals(t, refusals)

	assert.NotContains(t, refusal(t, Spec(intelOnly+"{}, patches: ["+setImage("me:secret@example.com/a")+"]")), "secret")
}

func TestAnImageThatWorksIsRenderedAsItAlwaysWas(t *testing.T) {
	for _, c := range []struct{ images, written, want string }{
		{"{}", "a", "docker.io/library/a:latest"},
		{"{}", "index.docker.io/a:1", "index.docker.io/a:1"},
		{"{}", "localhost/a__b/c---d:_1", "localhost/a__b/c---d:_1"},
		{"{}", "Registry.Example.com:5000/a:V1", "Registry.Example.com:5000/a:V1"},
		{"{}", "[fd00::1]:5000/a:1", "[fd00::1]:5000/a:1"},
		{"{}", "example.com/a:1@" + digest("1"), "example.com/a:1@" + digest("1")},
		{"{}", "example.com/a@sha512:" + strings.Repeat("1", 128), "example.com/a@sha512:" + strings.Repeat("1", 128)},
		// What counts is the name that is rendered, and not one on the way to it.
		{"{}", "example.com/a:", "example.com/a"},
		{"{overrides: [{name: example.com/a, newTag: v2}]}", "example.com/a:$(TAG)", "example.com/a:v2"},
		{"{overrides: [{name: REGISTRY/a, newName: m.example/a}]}", "REGISTRY/a:1", "m.example/a:1"},
		{"{registry: m.example}", "$(HOST):5000/a:1", "m.example/a:1"},
	} {
		stack := Render(t, intelOnly+c.images+", patches: ["+setImage("NOT AN IMAGE")+", "+setImage(c.written)+"]")
		assert.Equal(t, c.want, stack.Container("intel-device-plugin", "intel-device-plugin").Image)
	}
}
