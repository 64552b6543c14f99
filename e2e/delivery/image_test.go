package delivery

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

func TestImageIsReproducibleForBothArchitectures(t *testing.T) {
	t.Parallel()
	origin, clone := taggedRepository(t), t.TempDir()
	run(t, command(t, clone, "git", "clone", "--quiet", origin, "."))
	tag, err := name.NewTag(startRegistry(t) + "/gpuloom:v1")
	require.NoError(t, err)

	printed := run(t, command(t, origin, "make", "--silent", "image"))
	run(t, command(t, clone, "make", "image-push", "IMAGE="+tag.String()))

	pushed, err := remote.Index(tag)
	require.NoError(t, err)
	require.NoError(t, validate.Index(pushed))
	digest, err := pushed.Digest()
	require.NoError(t, err)
	assert.Equal(t, digest.String(), strings.TrimSpace(printed), "two checkouts of one commit")

	for architecture, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		image := unpack(t, pushed, architecture)
		assert.Equal(t, "65534:65534", image.config.User)
		path := filepath.Join(image.root, image.config.Entrypoint[0])
		program, err := elf.Open(path)
		require.NoError(t, err)
		defer program.Close()
		assert.Equal(t, machine, program.Machine)
		assert.Nil(t, program.Section(".interp"), "the image has no C library")
		info, err := buildinfo.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, version, info.Main.Version)
	}
}

type unpackedImage struct {
	root   string
	config v1.Config
}

// unpackImage unpacks what `make image` built for this machine.
func unpackImage(t *testing.T) unpackedImage {
	index, err := layout.ImageIndexFromPath(project.Path(t, "dist", "image"))
	require.NoError(t, err, "run `make image`")
	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	require.Len(t, manifest.Manifests, 1)
	index, err = index.ImageIndex(manifest.Manifests[0].Digest)
	require.NoError(t, err)
	return unpack(t, index, runtime.GOARCH)
}

func unpack(t *testing.T, index v1.ImageIndex, architecture string) unpackedImage {
	images, err := partial.FindImages(index, func(d v1.Descriptor) bool { return d.Platform.String() == "linux/"+architecture })
	require.NoError(t, err)
	require.Len(t, images, 1)
	config, err := images[0].ConfigFile()
	require.NoError(t, err)
	require.Equal(t, architecture, config.Architecture)
	require.Len(t, config.Config.Entrypoint, 1)
	require.Empty(t, config.Config.Cmd, "a function gets no arguments")

	root := t.TempDir()
	require.NoError(t, os.Chmod(root, 0o755))
	files := mutate.Extract(images[0])
	defer files.Close()
	untar := command(t, root, "tar", "--extract", "--preserve-permissions", "--file=-")
	untar.Stdin = files
	run(t, untar)
	return unpackedImage{root, config.Config}
}

// command sees only the image's files and environment.
func (i unpackedImage) command(t *testing.T, uid uint32, dir string, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append([]string{}, i.config.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: i.root, Credential: &syscall.Credential{Uid: uid}}
	return cmd
}
