package krm

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
)

func TestWriteGivesWhatKyamlWould(t *testing.T) {
	for _, items := range []string{
		" []\n",
		"\n# Above.\n- kind: A # Beside.\n  metadata: {name: a, annotations: {}}\n  labels: &l {a: b}\n  # Below.\n" +
			"- kind: B\n  labels: *l\n  text: |+\n    kept\n\n- kind: C\n  list:\n  - |-\n    a\n    b\n- {kind: D}\n",
	} {
		var want, got strings.Builder
		list := &kio.ByteReadWriter{
			Reader: strings.NewReader("apiVersion: v1\nkind: ResourceList\nitems:" + items + "functionConfig:\n  kind: E\nresults:\n- message: a\n"),
			Writer: &want, OmitReaderAnnotations: true, KeepReaderAnnotations: true,
		}
		read, err := list.Read()
		require.NoError(t, err)
		require.NoError(t, list.Write(read))
		require.NoError(t, write(&got, list, read))
		assert.Equal(t, want.String(), got.String())
	}
}
