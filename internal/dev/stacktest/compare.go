package stacktest

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
)

// Objects returns the JSON of each object in a YAML stream by its kind and
// name, to compare output whatever its order and style.
func Objects(t testing.TB, stream []byte) map[string]string {
	t.Helper()
	nodes, err := (&kio.ByteReader{Reader: bytes.NewReader(stream), OmitReaderAnnotations: true}).Read()
	require.NoError(t, err)
	objects := map[string]string{}
	for _, node := range nodes {
		text, err := node.MarshalJSON()
		require.NoError(t, err)
		id := node.GetKind() + " " + node.GetName()
		require.NotContains(t, objects, id)
		objects[id] = string(text)
	}
	return objects
}
