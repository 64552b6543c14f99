package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestImagesAreThoseOfThePods(t *testing.T) {
	for _, example := range stacktest.Examples(t) {
		spec := string(stacktest.ExampleSpec(t, example))
		want := slices.DeleteFunc(podImages(t, spec), func(image string) bool { return strings.Contains(image, "/openshift/driver-toolkit:") })
		assert.Equal(t, outcome{0, strings.Join(want, "\n") + "\n", ""}, run(spec, "images", "-"), example)
	}
}
