package generator_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	want := map[string]string{}
	for _, example := range stacktest.Examples(t) {
		stack := stacktest.Example(t, example)
		for name, content := range stack.Files() {
			want[filepath.Join(example, name)] = string(content)
		}
		want[filepath.Join(example, "PERMISSIONS.md")] = permissions(stack)
	}
	root := stacktest.Path("golden")
	if *update {
		require.NoError(t, os.RemoveAll(root))
		for name, content := range want {
			require.NoError(t, os.MkdirAll(filepath.Join(root, filepath.Dir(name)), 0o777))
			require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o666))
		}
	}

	require.NoError(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := strings.TrimPrefix(path, root+string(filepath.Separator))
		got, err := os.ReadFile(path)
		if content, wanted := want[name]; wanted {
			assert.Equal(t, content, string(got), "golden/%s is stale; run make golden and read the change", name)
		} else {
			t.Errorf("golden/%s is orphaned; run make golden", name)
		}
		delete(want, name)
		return err
	}))
	assert.Empty(t, slices.Sorted(maps.Keys(want)), "goldens are missing; run make golden")
}

func TestEveryProfileAndDriverModeHasAnExample(t *testing.T) {
	var covered []string
	for _, example := range stacktest.Examples(t) {
		p, err := plan.Parse(example, stacktest.ExampleSpec(t, example))
		require.NoError(t, err)
		for _, pool := range p.Pools {
			if pool.NVIDIA == nil {
				continue
			}
			mode := spec.Preinstalled
			if pool.NVIDIA.Driver != nil {
				mode = spec.Container
			}
			covered = append(covered, pool.Profile.Name+" "+string(mode))
		}
	}
	for _, name := range catalog.Profiles.Names() {
		for _, mode := range catalog.Profiles.Get(name).NVIDIA.DriverModes {
			assert.Contains(t, covered, name+" "+string(mode))
		}
	}
}

// grant is a rendered.Grant that can be compared.
type grant struct{ account, scope, resource, verbs string }

func grants(stack *stacktest.Stack) []grant {
	var all []grant
	for _, g := range stack.Read().Grants() {
		all = append(all, grant{g.Account, g.Scope, g.Resource, strings.Join(g.Verbs, ", ")})
	}
	return all
}

// permissions tabulates who may do what, so that a change shows in review.
func permissions(stack *stacktest.Stack) string {
	var table strings.Builder
	table.WriteString("# Who may do what\n\n## At the API server\n\n| Account | Where | Resource | Verbs |\n|---|---|---|---|\n")
	for _, g := range grants(stack) {
		fmt.Fprintf(&table, "| %s | %s | %s | %s |\n", g.account, g.scope, g.resource, g.verbs)
	}
	table.WriteString("\n## On the node\n\n| Workload | Token | Privileged containers | Host namespaces | Writable host paths |\n|---|---|---|---|---|\n")
	for _, w := range stack.Read().Workloads {
		access := w.HostAccess()
		fmt.Fprintf(&table, "| %s | %t | %s | %s | %s |\n", w.Name, *w.Pod().AutomountServiceAccountToken,
			cell(access.Privileged), cell(access.Namespaces), cell(access.WritablePaths))
	}
	return table.String()
}

func cell(values sets.Set[string]) string {
	return cmp.Or(strings.Join(sets.List(values), ", "), "none")
}
