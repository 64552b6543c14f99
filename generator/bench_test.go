package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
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
	benchmarkRender(b, stacktest.ExampleSpec(b, "rhel"))
}

// The cost of a pool must not grow with the number of pools.
func BenchmarkRenderPools(b *testing.B) {
	for _, count := range []int{25, 250} {
		var pools []string
		for i := range count {
			pools = append(pools, fmt.Sprintf("{name: p%d, nvidia: {driver: {version: 580.1.%[1]d}, sharing: {replicas: %d}}}", i, 2+i))
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			benchmarkRender(b, stacktest.Spec(`profile: rhel, osVersions: ["9"], nvidia: {}, pools: [`+strings.Join(pools, ", ")+"]"))
		})
	}
}
