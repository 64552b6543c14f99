package compat_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// An ID counts while it is a heading of its command's page, and a string in that command's code.
// The command's own tests show that each of its rules is raised.
func TestFindingIDsAreKept(t *testing.T) {
	var today []string
	for command, page := range map[string]string{"check": "check.md", "doctor": "troubleshooting.md"} {
		text, err := os.ReadFile(stacktest.Path("docs", page))
		require.NoError(t, err)
		inCode := stringsInPackage(t, command)
		for _, heading := range regexp.MustCompile(`(?m)^#+ (\S+)$`).FindAllStringSubmatch(string(text), -1) {
			if id := heading[1]; inCode[strconv.Quote(id)] && id != command {
				today = append(today, command+" "+id)
			}
		}
	}
	assertKept(t, releasedFile("findings.txt"), today)
}

// stringsInPackage returns the literals, with their quotes, of the binary's package of that name, wherever it lies.
func stringsInPackage(t *testing.T, name string) map[string]bool {
	files := list(t, "-deps", "-f",
		`{{if and .Module .Module.Main (eq .Name "`+name+`")}}{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`, "./cmd/gpuloom")
	require.NotEmpty(t, files, "the binary has no package named %s", name)
	literals := map[string]bool{}
	for _, path := range strings.FieldsFunc(files, func(r rune) bool { return r == '\n' }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if literal, is := node.(*ast.BasicLit); is {
				literals[literal.Value] = true
			}
		}
	}
	return literals
}
