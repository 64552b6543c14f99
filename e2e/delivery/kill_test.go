package delivery

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

func TestKilledRenderLeavesNoPartOfAStack(t *testing.T) {
	// From the one to the other, files are added, changed and removed.
	const from, to = "talos-nvidia", "talos-intel"
	for name, old := range map[string]objects{"first render": {}, "update": rendered(t, from)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kustomization, want, before := fluxKustomization(t, "git"), rendered(t, to), t.TempDir()
			if len(old) > 0 {
				run(t, gpuloom(t, before, "render", project.Path(t, "examples", from), "-o", "gpu/rendered"))
			}
			buildsTo := func(repository string) string {
				built, err := fluxBuild(t, kustomization, repository)
				if err != nil {
					return "no build"
				}
				switch got := objectsOf(t, built); {
				case reflect.DeepEqual(got, want):
					return "new"
				case reflect.DeepEqual(got, old):
					return "old"
				}
				return "a part"
			}

			render := []string{"render", project.Path(t, "examples", to), "-o", "gpu/rendered"}
			var outcomes []string
			for step, killed := 1, true; killed; step++ {
				repository := t.TempDir()
				require.NoError(t, os.CopyFS(repository, os.DirFS(before)))
				require.NoError(t, os.MkdirAll(filepath.Join(repository, "gpu", "rendered"), 0o755))

				killed = killBeforeStep(t, gpuloom(t, repository, render...), step)
				outcomes = append(outcomes, buildsTo(repository))

				run(t, gpuloom(t, repository, render...))
				run(t, gpuloom(t, repository, append(render, "--check")...))
				assert.NoFileExists(t, filepath.Join(repository, "gpu", "rendered", ".gpuloom.tmp"))
			}
			t.Logf("killed at %d steps", len(outcomes)-1)
			assert.Greater(t, len(outcomes), len(want), "too few steps were seen")
			assert.Equal(t, []string{"old", "no build", "new"}, slices.Compact(outcomes))
		})
	}
}
