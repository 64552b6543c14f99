package cli

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
)

func podImages(t *testing.T, spec string) []string {
	t.Helper()
	var images []string
	for _, template := range stacktest.RenderFile(t, []byte(spec)).Templates() {
		for _, container := range stacktest.Containers(template.Spec) {
			images = append(images, container.Image)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

func TestMirrorLockRenderPullsEverythingFromTheMirrorByDigest(t *testing.T) {
	for _, login := range []string{"none", "Basic", "Bearer"} {
		t.Run(login, func(t *testing.T) {
			r, spec := newRegistries(t), string(stacktest.ExampleSpec(t, "air-gap"))
			published := r.publish(t, spec)
			if login != "none" {
				r.mirror.setGate(demandLogin(login))
				r.logIn(t, mirrorPassword)
			}
			path, read := saveSpec(t, spec)

			mirrored := r.mustRun(t, "", "mirror", path, "--to", mirrorAddress)
			assert.Regexp(t, `^(copied  \S+\n)+$`, mirrored.stderr)
			r.upstream.setGate(nil)
			r.mustRun(t, "", "lock", path)

			images := podImages(t, read())
			require.Len(t, images, len(published))
			for _, image := range images {
				tagged, digest, _ := strings.Cut(image, "@")
				assert.Equal(t, published[tagged], digest, image)
				assert.NoError(t, validate.Index(r.mirror.index(t, image)), image)
			}
			assert.ElementsMatch(t, images, strings.Fields(mirrored.stdout))
			assert.Equal(t, images, strings.Fields(run("", "images", path).stdout))

			assert.Regexp(t, `^(present \S+\n)+$`, r.mustRun(t, "", "mirror", path, "--to", mirrorAddress).stderr)
			assert.Empty(t, r.upstream.asked(), "neither lock nor a finished mirror needs upstream")
		})
	}
}

func TestMirrorSkipsWhatIsThereAndFollowsATagUnlessPinned(t *testing.T) {
	r, spec := newRegistries(t), specText("profile: talos, amd: {}")
	mirror := func(spec string) outcome { return r.mustRun(t, spec, "mirror", "-", "--to", mirrorAddress+"/") }
	old := r.publish(t, spec)
	locked := r.mustRun(t, spec, "lock", "-").stdout
	moved := r.publish(t, spec)
	for _, step := range []struct {
		spec string
		want map[string]string
	}{{locked, old}, {spec, moved}} {
		assert.Contains(t, mirror(step.spec).stderr, "set spec.images.registry to "+mirrorAddress+"\n")
		for image, want := range step.want {
			digest, err := r.mirror.index(t, image).Digest()
			require.NoError(t, err)
			assert.Equal(t, want, digest.String())
		}
	}
	r.mirror.setGate(nil)
	r.upstream.setGate(nil)
	assert.NotContains(t, mirror(spec).stderr, "copied")
	assert.NotRegexp(t, "PUT|POST|blobs", r.mirror.asked()+r.upstream.asked())
}

func TestMirrorWorksInParallel(t *testing.T) {
	r, spec := newRegistries(t), specText(mirroredAMD)
	r.publish(t, spec)
	met, meet := context.WithTimeout(t.Context(), time.Minute)
	defer meet()
	var waiting atomic.Int32
	r.upstream.setGate(func(_ http.ResponseWriter, request *http.Request) bool {
		if strings.Contains(request.URL.Path, "/manifests/") && waiting.Add(1) == 2 {
			meet()
		} else if request.URL.Path != "/v2/" {
			<-met.Done()
		}
		return false
	})
	r.mustRun(t, spec, "mirror", "-", "--to", mirrorAddress)
	assert.ErrorIs(t, met.Err(), context.Canceled)
}

func TestMirrorCopiesAnOverriddenImageAndSaysThatItIsNotUsed(t *testing.T) {
	r := newRegistries(t)
	spec := specText("profile: talos, amd: {}, images: {registry: " + mirrorAddress + ", overrides: [{name: busybox, newName: other.example.com/box, newTag: v2}]}")
	digest := r.publish(t, spec)[mirrorAddress+"/box:v2"]
	got := r.mustRun(t, spec, "mirror", "-", "--to", mirrorAddress)
	assert.Contains(t, got.stdout, mirrorAddress+"/box:v2@"+digest+"\n")
	assert.Contains(t, got.stderr, "wins over images.registry; to pull the copy, set its newName to "+mirrorAddress+"/box\n")
}

func TestAnImageNamedByDigestGetsATagAndNoLock(t *testing.T) {
	r := newRegistries(t)
	digest := r.upstream.publish(t, "quay.example.com/toolkit:any")
	spec := specText(`profile: openshift, nfd: {mode: existing}, osVersions: ["4.19"], images: {registry: ` + mirrorAddress +
		`}, nvidia: {driver: {toolkitImages: {9.6.20250715-0: "quay.example.com/toolkit@` + digest + `"}}}`)
	r.publish(t, spec)
	r.mustRun(t, spec, "mirror", "-", "--to", mirrorAddress)
	assert.NoError(t, validate.Index(r.mirror.index(t, mirrorAddress+"/toolkit:pinned-"+strings.TrimPrefix(digest, "sha256:"))))

	locked := r.mustRun(t, spec, "lock", "-").stdout
	assert.Equal(t, 1, strings.Count(locked, digest))
	assert.Contains(t, podImages(t, locked), mirrorAddress+"/toolkit@"+digest)
}

func TestMirrorRefusesTwoImagesForOneName(t *testing.T) {
	r := newRegistries(t)
	override := func(image, host string) string {
		return "{name: " + imageref.Parse(image).Repository() + ", newName: " + host + "/same, newTag: v1}"
	}
	images := podImages(t, specText("profile: talos, intel: {}"))
	spec := specText("profile: talos, intel: {}, images: {overrides: [" + override(images[0], "a.example.com") + ", " + override(images[1], "b.example.com") + "]}")
	assert.Contains(t, r.run(spec, "mirror", "-", "--to", mirrorAddress).stderr,
		"a.example.com/same:v1 and b.example.com/same:v1 would both be "+mirrorAddress+"/same:v1")
	assert.Empty(t, r.mirror.asked())
}
