package generator_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
)

func benchmarkRender(b *testing.B, spec []byte) {
	b.ReportAllocs()
	for b.Loop() {
		stack, err := generator.Parse("gpuloom.yaml", spec)
		require.NoError(b, err)
		_, err = generator.Render(stack)
		require.NoError(b, err)
	}
}

func BenchmarkRenderRHEL(b *testing.B) {
	spec, err := os.ReadFile("../examples/rhel/gpuloom.yaml")
	require.NoError(b, err)
	benchmarkRender(b, spec)
}
