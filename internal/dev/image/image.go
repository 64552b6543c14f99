package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const programPath = "/usr/local/bin/gpuloom"

func buildIndex(architectures ...string) (v1.ImageIndex, error) {
	var index v1.ImageIndex = empty.Index
	for _, architecture := range architectures {
		platform := v1.Platform{OS: "linux", Architecture: architecture}
		image, err := buildImage(platform)
		if err != nil {
			return nil, fmt.Errorf("building for %s: %w", platform, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return index, nil
}

func buildImage(platform v1.Platform) (v1.Image, error) {
	program, err := compile(platform)
	if err != nil {
		return nil, err
	}
	plugin, err := os.ReadFile("functions/argocd/plugin.yaml")
	if err != nil {
		return nil, err
	}
	layer, err := layerOf(fstest.MapFS{
		// kustomize and kpt ask for the user by name, which the runtime looks up here.
		"etc/passwd": {Mode: 0o644, Data: []byte("nobody:x:65534:65534::/:/sbin/nologin\n")},
		"etc/group":  {Mode: 0o644, Data: []byte("nobody:x:65534:\n")},
		"home/argocd/cmp-server/config/plugin.yaml": {Mode: 0o644, Data: plugin},
		programPath[1:]: {Mode: 0o755, Data: program},
	})
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{programPath},
			Env:        []string{"PATH=" + path.Dir(programPath)},
			User:       "65534:65534", // The kubelet can check runAsNonRoot only against a number.
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

func compile(platform v1.Platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "gpuloom-image")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "gpuloom")
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", program, "./cmd/gpuloom")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(program)
}

// layerOf gives the files no time and no owner, so that a commit always gives the same layer.
func layerOf(files fstest.MapFS) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := errors.Join(writer.AddFS(files), writer.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
