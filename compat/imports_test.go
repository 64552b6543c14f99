package compat_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/stacktest"
)

const module = "github.com/gpuloom/gpuloom/"

const (
	basics  = `generator/spec|internal/(problem|limit|decode|names|imageref|catalog|layout)`
	planned = basics + `|internal/plan`
	blocks  = planned + `|generator/internal/(kube|encode|validator|metrics)`
	shared  = planned + `|generator|internal/(rendered|finding|cluster|nodes|outdir|dirlock)`
)

// layers says which of our packages each may import. The first row that matches a package is its own.
var layers = []struct{ packages, mayImport string }{
	{`generator/spec|profiles|internal/(problem|names|imageref|layout|dirlock|limit)`, ``},
	{`internal/cluster`, `internal/limit`},
	{`internal/outdir`, `internal/dirlock`},
	{`internal/decode`, `internal/(problem|limit)`},
	{`internal/catalog`, basics + `|profiles`},
	{`internal/(plan|rendered|finding|reference)`, basics},
	{`generator/internal/nvidia`, blocks + `|generator/internal/nfd`},
	{`generator/internal/.*`, blocks},
	{`generator`, planned + `|generator/internal/.*|internal/outdir`},
	{`cmd/gpuloom`, `internal/cli`},
	{`internal/cli`, `generator|generator/spec|functions/.*|internal/.*`},
	{`internal/reference/generate`, basics + `|internal/reference`},
	{`internal/initspec`, shared + `|internal/check`},
	// Other tools stand on the shared packages, and not on each other.
	{`.*`, shared},
}

func list(t *testing.T, args ...string) string {
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir = stacktest.Path()
	output, err := command.Output()
	require.NoError(t, err)
	return string(output)
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(" + pattern + ")$") }

func TestImportsFollowTheLayers(t *testing.T) {
	for line := range strings.Lines(list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		words := strings.Fields(line)
		importer := strings.TrimPrefix(words[0], module)
		for _, layer := range layers {
			if !whole(layer.packages).MatchString(importer) {
				continue
			}
			for _, path := range words[1:] {
				if imported, ours := strings.CutPrefix(path, module); ours && !strings.HasPrefix(imported, importer+"/") {
					assert.True(t, whole(layer.mayImport).MatchString(imported), "%s may not import %s", importer, imported)
				}
			}
			break
		}
	}
}

func TestBinaryLinksNoTestLibraryAndNoTypedClient(t *testing.T) {
	linked := list(t, "-deps", "./cmd/gpuloom")
	for _, unwanted := range []string{"testify", "stacktest", "golang.org/x/exp", "golang.org/x/tools", "k8s.io/client-go/kubernetes"} {
		assert.NotContains(t, linked, unwanted)
	}
}

func TestRenderingCannotReachAClusterOrRegistry(t *testing.T) {
	assert.NotRegexp(t, `k8s\.io/client-go|go-containerregistry`, list(t, "-deps", "./generator"))
}
