// Package docs_test keeps the manual true to the examples and to itself.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	for _, pattern := range []string{"../*.md", "*.md", "*/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, read(t, path)) })
		}
	}
}

var yamlBlock = regexp.MustCompile("(?s)(?:<!-- (\\S+) -->\n)?```yaml\n(.*?)```")

// A block is either a whole spec, or an excerpt of the file that the comment above it names.
func TestYAMLComesFromTestedFiles(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, block := range yamlBlock.FindAllStringSubmatch(text, -1) {
			if source, yaml := block[1], block[2]; source != "" {
				assert.Contains(t, read(t, stacktest.Path(source)), yaml)
			} else {
				stacktest.RenderFile(t, []byte(yaml))
			}
		}
	})
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^a-z0-9 -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err) || match[2] == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, match[2], target)
		}
	})
}
