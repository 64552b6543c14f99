package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
)

const (
	fluxConfig  = "application/vnd.cncf.flux.config.v1+json"
	fluxContent = "application/vnd.cncf.flux.content.v1.tar+gzip"
)

// ParseArtifact reads an oci:// address. Its tag is latest unless it has another.
func ParseArtifact(address string) (imageref.Ref, error) {
	rest, isOCI := strings.CutPrefix(address, "oci://")
	ref := imageref.Parse(rest)
	if !isOCI || imageref.Check(rest) != nil || !strings.HasPrefix(rest, ref.Host+"/") || ref.Digest != "" {
		// It may hold a password, so it is not repeated.
		return imageref.Ref{}, errors.New("write the artifact's address like oci://registry.example.com/gpu-stack:v1, in lower case, with no login and no digest")
	}
	return ref, nil
}

// PushArtifact pushes files as a Flux artifact, and returns its digest, which
// depends on the files alone.
func (c Client) PushArtifact(ctx context.Context, to imageref.Ref, files map[string][]byte) (string, error) {
	artifact, err := fluxArtifact(files)
	if err != nil {
		return "", err
	}
	digest, err := artifact.Digest()
	if err != nil {
		return "", err
	}
	s := c.open()
	defer s.close()
	ref, err := s.parse(to.String())
	if err != nil {
		return "", err
	}
	return digest.String(), s.retry(ctx, to.String(), func(options []remote.Option) error {
		return remote.Write(ref, artifact, options...)
	})
}

func fluxArtifact(files map[string][]byte) (v1.Image, error) {
	content, err := archive(files)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), fluxConfig)
	created := map[string]string{"org.opencontainers.image.created": "1970-01-01T00:00:00Z"}
	return mutate.AppendLayers(mutate.Annotations(base, created).(v1.Image), static.NewLayer(content, fluxContent))
}

func archive(files map[string][]byte) ([]byte, error) {
	var content bytes.Buffer
	zipper := gzip.NewWriter(&content)
	writer := tar.NewWriter(zipper)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if err := writer.WriteHeader(&tar.Header{Name: file, Mode: 0o644, Size: int64(len(files[file])), ModTime: time.Unix(0, 0)}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(files[file]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), zipper.Close())
	return content.Bytes(), err
}
