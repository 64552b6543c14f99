package krm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gpuloom/gpuloom/functions/krm"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const usersItem = `# A comment to keep.
apiVersion: v1
kind: ConfigMap
metadata:
  name: mine
  labels:
    app.kubernetes.io/part-of: gpuloom
  annotations:
    internal.config.kubernetes.io/path: mine.yaml
`

type response struct {
	items           []*yaml.RNode
	results, stderr string
	err             error
}

func call(t *testing.T, body string, items ...*yaml.RNode) response {
	t.Helper()
	var stdin, stdout, stderr strings.Builder
	require.NoError(t, kio.ByteWriter{
		Writer: &stdin, WrappingAPIVersion: kio.ResourceListAPIVersion, WrappingKind: kio.ResourceListKind,
		FunctionConfig: yaml.MustParse(string(stacktest.Spec(body))), KeepReaderAnnotations: true,
	}.Write(items))
	r := response{err: krm.Run(strings.NewReader(stdin.String()), &stdout, &stderr)}
	reader := kio.ByteReader{Reader: strings.NewReader(stdout.String()), OmitReaderAnnotations: true}
	var err error
	r.items, err = reader.Read()
	require.NoError(t, err)
	require.Equal(t, kio.ResourceListKind, reader.WrappingKind)
	r.results, r.stderr = reader.Results.MustString(), stderr.String()
	return r
}

func texts(items []*yaml.RNode) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.MustString())
	}
	return all
}

// asKptSaves gives each item a file, as kpt does between runs.
func asKptSaves(t *testing.T, items []*yaml.RNode) []*yaml.RNode {
	for _, item := range items[1:] {
		require.NoError(t, item.PipeE(yaml.SetAnnotation("internal.config.kubernetes.io/path", item.GetKind()+"_"+item.GetName()+".yaml")))
	}
	return items
}

func TestOtherItemsPassThrough(t *testing.T) {
	got := call(t, "profile: talos, nvidia: {}", yaml.MustParse(usersItem))
	require.NoError(t, got.err)
	assert.Equal(t, usersItem, got.items[0].MustString())
	assert.Len(t, got.items, 1+len(stacktest.Render(t, "profile: talos, nvidia: {}").Manifests))
}

func TestRunOnItsOwnOutputChangesNothing(t *testing.T) {
	const both = "profile: rhel, nvidia: {}, intel: {}"
	first := asKptSaves(t, call(t, both, yaml.MustParse(usersItem)).items)
	assert.Equal(t, texts(first), texts(call(t, both, first...).items))
}

func TestRemovingAVendorDropsJustItsObjects(t *testing.T) {
	first := asKptSaves(t, call(t, "profile: rhel, nfd: {mode: existing}, nvidia: {}, intel: {}", yaml.MustParse(usersItem)).items)
	var want []string
	for _, item := range first {
		if !strings.HasPrefix(item.GetName(), "intel-") {
			want = append(want, item.MustString())
		}
	}
	require.Less(t, len(want), len(first))
	assert.Equal(t, want, texts(call(t, "profile: rhel, nfd: {mode: existing}, nvidia: {}", first...).items))
}

// inPackage is a spec as kpt hands it over among the items.
func inPackage(t *testing.T, name, body string) *yaml.RNode {
	item := yaml.MustParse(string(stacktest.Spec(body)))
	require.NoError(t, item.SetName(name))
	return item
}

func TestSecondSpecOfAPackageMayNotReplaceTheFirst(t *testing.T) {
	const first = "profile: rhel, nvidia: {}"
	for _, second := range []string{"profile: rhel, intel: {}", "profile: rhel, nvidia: {sharing: {replicas: 2}}"} {
		for name, specs := range map[string][]*yaml.RNode{
			"two names":           {inPackage(t, "first", first), inPackage(t, "gpu", second)},
			"one name":            {inPackage(t, "gpu", first), inPackage(t, "gpu", second)},
			"second kept outside": {inPackage(t, "first", first)},
		} {
			earlier := asKptSaves(t, call(t, first, specs...).items)
			assert.NoError(t, call(t, first, earlier...).err, "%s: a run that loses nothing passes", name)
			got := call(t, second, earlier...)
			assert.ErrorContains(t, got.err, "put every vendor and pool in one spec", name)
			assert.Contains(t, got.results, "severity: error", name)
			assert.True(t, slices.Equal(texts(earlier), texts(got.items)), "%s: the items are kept", name)
		}
	}
}

func TestOneSpecMayBeEditedAndRenamed(t *testing.T) {
	const before, after = "profile: rhel, nvidia: {}", "profile: rhel, intel: {}"
	stored := asKptSaves(t, call(t, before, yaml.MustParse(usersItem)).items)
	for name, spec := range map[string]*yaml.RNode{
		"edited":                          inPackage(t, "gpu", after),
		"a copy has the old name":         inPackage(t, "old", after),
		"another function edits its copy": inPackage(t, "gpu", before),
		"kept outside":                    yaml.MustParse("{kind: Kptfile, metadata: {name: a}}"),
	} {
		got := call(t, after, append(slices.Clone(stored), spec)...)
		require.NoError(t, got.err, name)
		assert.Len(t, got.items, 2+len(stacktest.Render(t, after).Manifests), name)
		assert.Regexp(t, "warning: .*removed .*DaemonSet nvidia-device-plugin.*If another spec made them", got.stderr, name)
	}
}

func TestFaultsAreResultsAndKeepTheItems(t *testing.T) {
	earlier := call(t, "profile: talos, nvidia: {}").items
	got := call(t, "profile: talos, nvidia: {drivr: {}}", earlier...)
	require.EqualError(t, got.err, `GPUStack gpu: spec.nvidia.drivr: unknown field; did you mean "driver"?`)
	assert.YAMLEq(t, `[{message: 'unknown field; did you mean "driver"?', severity: error, field: {path: spec.nvidia.drivr}}]`, got.results)
	assert.Equal(t, texts(earlier), texts(got.items))
}

func TestWarningsGoToResultsAndStderr(t *testing.T) {
	got := call(t, "profile: talos, nvidia: {}, createNamespace: false")
	require.NoError(t, got.err)
	assert.Contains(t, got.results, "severity: warning")
	assert.Contains(t, got.stderr, "warning: GPUStack gpu: spec.createNamespace: the Namespace is not rendered")
}

func TestMissingFunctionConfigFails(t *testing.T) {
	var output strings.Builder
	err := krm.Run(strings.NewReader("{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}"), &output, &output)
	assert.ErrorContains(t, err, "no functionConfig")
}
