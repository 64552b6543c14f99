package generator_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// Whatever Parse accepts renders, unless a patch, an image rule or a name does not fit the objects.
func FuzzSpec(f *testing.F) {
	for _, example := range stacktest.Examples(f) {
		f.Add(stacktest.ExampleSpec(f, example))
	}
	f.Fuzz(func(t *testing.T, spec []byte) {
		stack, err := generator.Parse("gpuloom.yaml", spec)
		if err != nil {
			require.NotEmpty(t, problem.From(err)[0].File, "a refusal names its file")
			return
		}
		manifests, err := generator.Render(stack)
		if err != nil {
			for _, p := range problem.From(err) {
				require.Regexp(t, `^spec\.(patches|images)|^spec: two objects`, p.Field+": "+p.Message)
			}
			return
		}
		output, err := rendered.Read(manifests.YAML())
		require.NoError(t, err)
		require.Len(t, output.Objects, len(manifests))
	})
}
