package cli

import (
	"archive/tar"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestPushStoresTheRenderedDirectoryUnderOneDigest(t *testing.T) {
	const body, ref = "profile: talos, nvidia: {}", mirrorHost + "/stack:v1"
	r := newRegistries(t)
	pushed := r.mustRun(t, specText(body), "push", "-", "oci://"+ref).stdout
	assert.Regexp(t, "^"+ref+"@sha256:[0-9a-f]{64}\n$", pushed)
	assert.Equal(t, pushed, newRegistries(t).mustRun(t, specText(body), "push", "-", "oci://"+ref).stdout)

	artifact, err := remote.Image(parseImage(t, strings.TrimSpace(pushed)), remote.WithTransport(r.mirror))
	require.NoError(t, err)
	manifest, err := artifact.Manifest()
	require.NoError(t, err)
	assert.EqualValues(t, "application/vnd.oci.image.manifest.v1+json", manifest.MediaType)
	assert.EqualValues(t, "application/vnd.cncf.flux.config.v1+json", manifest.Config.MediaType)
	assert.Equal(t, "1970-01-01T00:00:00Z", manifest.Annotations["org.opencontainers.image.created"])
	require.Len(t, manifest.Layers, 1)
	assert.EqualValues(t, "application/vnd.cncf.flux.content.v1.tar+gzip", manifest.Layers[0].MediaType)

	layer, err := artifact.LayerByDigest(manifest.Layers[0].Digest)
	require.NoError(t, err)
	content, err := layer.Uncompressed()
	require.NoError(t, err)
	defer content.Close()
	files, archive := map[string][]byte{}, tar.NewReader(content)
	for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
		require.NoError(t, err)
		assert.Zero(t, header.ModTime.Unix())
		files[header.Name], err = io.ReadAll(archive)
		require.NoError(t, err)
	}
	assert.Equal(t, stacktest.Render(t, body).Files(), files)
}

func TestPushOfARefusedSpecAsksNoRegistry(t *testing.T) {
	r := newRegistries(t)
	assert.Equal(t, 1, r.run(specText("profile: talos"), "push", "-", "oci://"+mirrorAddress).status)
	assert.Empty(t, r.mirror.asked())
}
