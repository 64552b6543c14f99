package stacktest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// Objects returns the JSON of each object in a YAML stream by its kind and
// name, to compare output whatever its order and style.
func Objects(t testing.TB, stream []byte) map[string]string {
	t.Helper()
	stack, err := rendered.Read(stream)
	require.NoError(t, err)
	objects := map[string]string{}
	for _, object := range stack.Objects {
		id := object.Kind + " " + object.Name
		require.NotContains(t, objects, id)
		objects[id] = string(object.JSON)
	}
	return objects
}
