package delivery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/oci"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// fluxKustomization is the shipped Kustomization of the route "git" or "oci".
func fluxKustomization(t *testing.T, route string) *unstructured.Unstructured {
	return parse(t, read(t, project.Path(t, "functions", "flux", route, "sync.yaml")))["Kustomization/gpu"]
}

// fluxBuild builds a source as kustomize-controller does: in a copy, because its generator writes there.
func fluxBuild(t *testing.T, kustomization *unstructured.Unstructured, source string) (resmap.ResMap, error) {
	root := t.TempDir()
	require.NoError(t, os.CopyFS(root, os.DirFS(source)))
	path, _, err := unstructured.NestedString(kustomization.Object, "spec", "path")
	require.NoError(t, err)
	dir := filepath.Join(root, path)
	if _, err := kustomize.NewGenerator(root, *kustomization).WriteFile(dir); err != nil {
		return nil, err
	}
	return kustomize.SecureBuild(root, dir, false)
}

func objectsOf(t *testing.T, built resmap.ResMap) objects {
	stream, err := built.AsYaml()
	require.NoError(t, err)
	return parse(t, string(stream))
}

// fluxBuildExample renders an example to a directory, and builds that.
func fluxBuildExample(t *testing.T, example string) resmap.ResMap {
	repository := t.TempDir()
	run(t, gpuloom(t, repository, "render", project.Path(t, "examples", example), "-o", "gpu/rendered"))
	built, err := fluxBuild(t, fluxKustomization(t, "git"), repository)
	require.NoError(t, err)
	return built
}

func TestFluxSubstitutionLeavesScriptsIntact(t *testing.T) {
	t.Parallel()
	kustomization := fluxKustomization(t, "git")
	require.NoError(t, unstructured.SetNestedField(kustomization.Object, "lab", "spec", "postBuild", "substitute", "cluster"))
	substitute := func(t *testing.T, object *resource.Resource) error {
		_, err := kustomize.SubstituteVariables(t.Context(), nil, *kustomization, object,
			kustomize.SubstituteWithDryRun(true), kustomize.SubstituteWithStrict(true))
		return err
	}

	for _, example := range stack.Examples(t) {
		t.Run(example, func(t *testing.T) {
			built := fluxBuildExample(t, example)
			for _, object := range built.Resources() {
				require.NoError(t, substitute(t, object), object.CurId())
			}
			assert.Equal(t, rendered(t, example), objectsOf(t, built))
		})
	}
	t.Run("and would not without their exemption", func(t *testing.T) {
		built, harmed := fluxBuildExample(t, "rhel"), false
		for _, object := range built.Resources() {
			require.NoError(t, object.SetAnnotations(nil))
			harmed = harmed || substitute(t, object) != nil
		}
		assert.True(t, harmed)
	})
}

func TestFluxPullsWhatPushPushed(t *testing.T) {
	t.Parallel()
	host := startRegistry(t)
	// push returns the digest. The spec comes from a new directory each time.
	push := func(example, reference string) string {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "gpuloom.yaml"), exampleSpec(t, example))
		_, digest, found := strings.Cut(run(t, gpuloom(t, dir, "push", "--insecure", "oci://"+reference)), "@")
		require.True(t, found)
		return strings.TrimSpace(digest)
	}

	digest := push("rhel", host+"/gpu-stack:production")
	pulled := t.TempDir()
	artifact, err := oci.NewClient(oci.DefaultOptions()).Pull(t.Context(), host+"/gpu-stack:production", pulled)
	require.NoError(t, err)
	assert.Equal(t, host+"/gpu-stack@"+digest, artifact.Digest)
	run(t, gpuloom(t, pulled, "render", project.Path(t, "examples", "rhel"), "-o", ".", "--check"))
	built, err := fluxBuild(t, fluxKustomization(t, "oci"), pulled)
	require.NoError(t, err)
	assert.Equal(t, rendered(t, "rhel"), objectsOf(t, built))

	assert.Equal(t, digest, push("rhel", startRegistry(t)+"/elsewhere:v2"))
	assert.NotEqual(t, digest, push("talos-nvidia", host+"/gpu-stack:production"))
}
