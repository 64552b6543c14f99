package compat_test

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// The released API is stored as declarations in Go, which every later toolchain can read.
func TestGoAPIIsKept(t *testing.T) {
	stubs := releasedFile("api")
	var packages []string
	require.NoError(t, fs.WalkDir(os.DirFS(stubs), ".", func(file string, _ fs.DirEntry, err error) error {
		if path.Base(file) == "api.go" {
			packages = append(packages, path.Dir(file))
		}
		return err
	}))
	require.NotEmpty(t, packages)

	imports := compiledImports(t, packages)
	for _, name := range packages {
		t.Run(name, func(t *testing.T) {
			stub := typeCheck(t, module+name, filepath.Join(stubs, name), imports)
			today := typeCheck(t, module+name, stacktest.Path(name), imports)
			for _, change := range apidiff.Changes(stub, today).Changes {
				if assert.True(t, change.Compatible, "this breaks programs that use the released API: %s", change.Message) {
					t.Log("not yet stored:", change.Message)
				}
			}
		})
	}
}

// compiledImports imports whatever the packages depend on.
func compiledImports(t *testing.T, packages []string) types.Importer {
	args := []string{"-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range packages {
		args = append(args, module+name)
	}
	compiled := map[string]string{}
	for line := range strings.Lines(list(t, args...)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[name] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) { return os.Open(compiled[name]) })
}

func typeCheck(t *testing.T, importPath, dir string, imports types.Importer) *types.Package {
	found, err := build.ImportDir(dir, 0)
	require.NoError(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		files = append(files, file)
	}
	checked, err := (&types.Config{Importer: imports, IgnoreFuncBodies: true}).Check(importPath, positions, files, nil)
	require.NoError(t, err)
	return checked
}
