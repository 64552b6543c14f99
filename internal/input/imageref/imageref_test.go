package imageref

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/stretchr/testify/require"
)

func TestParseNamesTheImageThatTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "b1", "B", ".", "-", "_", "/", "/", ":", ":5000", "localhost", "docker.io/", "[::1]", "@sha256:" + strings.Repeat("1", 64)}
	valid := 0
	for range 20_000 {
		image := ""
		for range 1 + random.IntN(7) {
			image += parts[random.IntN(len(parts))]
		}
		if Check(image) != nil {
			continue
		}
		valid++
		want, err := name.ParseReference(image)
		require.NoError(t, err)
		got := Parse(image)
		require.NoError(t, Check(got.String()), image)
		if got.Host == "docker.io" {
			got.Host = name.DefaultRegistry
		}
		require.Equal(t, want.Context().Name(), got.Repository(), image)
		require.Equal(t, want.Identifier(), cmp.Or(got.Digest, got.Tag), image)
	}
	require.Greater(t, valid, 1_000)
}
