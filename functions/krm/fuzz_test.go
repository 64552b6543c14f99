package krm_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/gpuloom/gpuloom/functions/krm"
)

func FuzzResourceList(f *testing.F) {
	const head = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nfunctionConfig:\n" +
		"  {apiVersion: gpuloom.dev/v1alpha1, kind: GPUStack, metadata: {name: a}, spec: {profile: talos, nfd: {mode: none}, intel: {}}}\n"
	for _, items := range []string{
		"items: []",
		"items:\n- {kind: ServiceAccount, metadata: {name: intel-validator, annotations: &a {config.kubernetes.io/path: a.yaml},\n" +
			"   labels: {app.kubernetes.io/managed-by: gpuloom, app.kubernetes.io/part-of: gpuloom}}}\n- {kind: A, metadata: {labels: *a}}",
		"items: [a, [b], null, {metadata: a}, {metadata: {labels: [a], annotations: [b]}}]",
		"items: &a [*a]",
		"items: a",
	} {
		f.Add([]byte(head + items))
	}
	f.Add([]byte("{kind: ResourceList, items: [], functionConfig: [a]}"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var output bytes.Buffer
		if krm.Run(bytes.NewReader(input), &output, io.Discard) != nil {
			return
		}
		items, err := (&kio.ByteReader{Reader: &output, OmitReaderAnnotations: true}).Read()
		require.NoError(t, err)
		require.NotEmpty(t, items, "success with no objects would prune the stack")
	})
}
