package outdir

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

func stack(values map[string]string) map[string][]byte {
	var resources []rendered.Manifest
	for _, name := range []string{"added", "changed", "kept", "removed", "second-changed"} {
		if value, present := values[name]; present {
			text := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %s}}\n", name, value)
			resources = append(resources, rendered.Manifest{Kind: "ConfigMap", Name: name, YAML: []byte(text)})
		}
	}
	return Files(resources)
}

func write(t *testing.T, dir string, files map[string][]byte) {
	require.NoError(t, Write(dir, files, func(string) {}))
}

const unbuildable = "does not build"

func build(t *testing.T, dir string) string {
	if _, err := os.Stat(filepath.Join(dir, kustomizationFile)); err != nil {
		collected, _ := filepath.Glob(filepath.Join(dir, "*.y*ml"))
		assert.Empty(t, collected, "with no kustomization, Flux applies whatever YAML it finds")
	}
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return unbuildable
	}
	text, err := objects.AsYaml()
	require.NoError(t, err)
	return string(text)
}

func TestStoppedAtAnyStepADirectoryBuildsWholeOrNotAtAll(t *testing.T) {
	old := stack(map[string]string{"changed": "a", "second-changed": "a", "kept": "a", "removed": "a"})
	current := stack(map[string]string{"changed": "b", "second-changed": "b", "kept": "a", "added": "b"})
	built := func(files map[string][]byte) string {
		dir := t.TempDir()
		write(t, dir, files)
		return build(t, dir)
	}
	whole := []string{built(old), built(current)}
	require.NotContains(t, whole, unbuildable)

	for _, firstRender := range []bool{false, true} {
		for stop, finished := 0, false; !finished; stop++ {
			dir := t.TempDir()
			if !firstRender {
				write(t, dir, old)
			}
			update, err := Compare(dir, current)
			require.NoError(t, err)
			steps := update.steps()
			for _, step := range steps[:stop] {
				require.NoError(t, step())
			}
			finished = stop == len(steps)
			assert.Contains(t, append(whole, unbuildable), build(t, dir), "after %d steps", stop)

			write(t, dir, current)
			assert.Equal(t, whole[1], build(t, dir), "a second run mends it after %d steps", stop)
			entries, err := os.ReadDir(dir)
			require.NoError(t, err)
			assert.Len(t, entries, len(current))
		}
	}
}
