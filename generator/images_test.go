package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const (
	intelOnly   = "profile: talos, nfd: {mode: existing}, intel: {}, images: "
	busybox     = "library/busybox:1.37.0-musl"
	intelPlugin = "intel/intel-gpu-plugin:0.36.0"
	follower    = "nvidia-driver-rhel9-6-c93d996a"
)

func digest(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

func imagesOf(t *testing.T, body string) []generator.Image {
	stack, err := generator.Parse("", Spec(body))
	require.NoError(t, err)
	images, err := generator.Images(stack)
	require.NoError(t, err)
	return images
}

func TestRegistryLeavesNoUpstreamHost(t *testing.T) {
	output := string(Render(t, "profile: ubuntu, nvidia: {allocation: dra}, intel: {}, amd: {}, images: {registry: m.example:5000/gpu/}").YAML())
	assert.NotRegexp(t, `nvcr\.io|docker\.io|registry\.k8s\.io`, output)
	assert.Contains(t, output, "image: m.example:5000/gpu/nvidia/driver:580.178.04-ubuntu24.04\n")
	assert.Contains(t, output, "image: m.example:5000/gpu/"+busybox+"\n")
}

func TestOverrideWinsOverRegistry(t *testing.T) {
	assert.Equal(t, []generator.Image{
		{Source: "docker.io/intel/intel-gpu-plugin:next", Name: "m.example/intel/intel-gpu-plugin:next"},
		{Source: "own.example/shell:1.37.0-musl", Name: "own.example/shell:1.37.0-musl"},
	}, imagesOf(t, intelOnly+"{registry: m.example, overrides: [{name: busybox, newName: own.example/shell}, {name: intel/intel-gpu-plugin, newTag: next}]}"))
}

func TestDigestsPinImagesAndRollOnlyTheirPods(t *testing.T) {
	locked := func(pluginDigit string) *Stack {
		return Render(t, fmt.Sprintf(`%s{registry: m.example, digests: {"docker.io/%s": "%s", "m.example/%s": "%s"}}`,
			intelOnly, busybox, digest("1"), intelPlugin, digest(pluginDigit)))
	}
	stack := locked("2")
	assert.Equal(t, "m.example/"+busybox+"@"+digest("1"), stack.Container("intel-validator", "intel-validator").Image)
	assert.Equal(t, "m.example/"+intelPlugin+"@"+digest("2"), stack.Container("intel-device-plugin", "intel-device-plugin").Image)
	assert.Equal(t, stack.Pod("intel-validator"), locked("3").Pod("intel-validator"))
	assert.NotEqual(t, stack.Pod("intel-device-plugin"), locked("3").Pod("intel-device-plugin"))
	assert.Len(t, imagesOf(t, intelOnly+"{digests: {}}"), 2, "lock must be able to list what is missing")
}

func TestDriverToolkitStreamIsLeftAlone(t *testing.T) {
	body := fmt.Sprintf(`profile: openshift, nfd: {mode: existing}, osVersions: ["4.19"], images: {registry: m.example, pullSecrets: [login]},
 nvidia: {driver: {toolkitImages: {9.6.20250715-0: "quay.io/a/b@%s"}}}`, digest("4"))
	stack := Render(t, body)
	assert.True(t, strings.HasPrefix(stack.Container(follower, "driver-toolkit").Image, "image-registry.openshift-image-registry.svc:5000/"))
	assert.Empty(t, stack.Pod(follower).ImagePullSecrets, "they would hide the account's own")
	require.Len(t, stack.Warnings, 1)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "login"}}, stack.Pod(follower[:22]+"9-6-20250715-0-77ac3c50").ImagePullSecrets)

	images := imagesOf(t, body)
	assert.Contains(t, images, generator.Image{Source: "quay.io/a/b", Name: "m.example/a/b", Digest: digest("4"), Fixed: true})
	assert.NotContains(t, fmt.Sprint(images), "driver-toolkit")
}

func TestRefusedImages(t *testing.T) {
	const at = "spec.images."
	assertRefusals(t, map[string]string{
		intelOnly + `{registry: "https://u:secret@m.example"}`:                                                at + "registry: not a registry; write it like registry.example.com:5000/mirror, with no https://",
		intelOnly + "{registry: mirror}":                                                                      at + "registry: not a registry",
		intelOnly + "{pullSecrets: [a, a]}":                                                                   at + "pullSecrets[1]: empty or repeated",
		intelOnly + "{overrides: [{name: busybox}]}":                                                          at + "overrides[0]: changes nothing",
		intelOnly + `{overrides: [{name: "busybox:1", newTag: a}]}`:                                           at + `overrides[0].name: found "busybox:1"; write it like`,
		intelOnly + "{overrides: [{name: busybox, newTag: a}, {name: docker.io/library/busybox, newTag: b}]}": at + "overrides[1].name: docker.io/library/busybox is overridden twice",
		intelOnly + "{overrides: [{name: busybux, newTag: a}]}":                                               at + `overrides[0].name: the stack has no such image; did you mean "docker.io/library/busybox"?`,
		intelOnly + "{digests: {a: b}}":                                                                       at + "digests[a]: not `repository:tag",
		fmt.Sprintf(`%s{digests: {"docker.io/%s": "%s"}}`, intelOnly, busybox, digest("1")):                   at + "digests: no entry for docker.io/" + intelPlugin + "; run `gpuloom lock`",
		"profile: rhel, nvidia: {}, images: {overrides: [{name: nvcr.io/nvidia/driver, newTag: a}]}":          at + "overrides[0].newTag: each OS has its own tag",
		"profile: rhel, amd: {}, images: {overrides: [{name: rocm/k8s-device-plugin, newTag: a}]}":            at + "overrides[0].newTag: plugin and labeller are two tags",
	})
}
