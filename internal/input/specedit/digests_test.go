package specedit

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/render/dirlock"
)

var pins = map[string]string{"r/b:1": "sha:b", "r/d:1": "sha:d"}

var layouts = map[string]struct{ before, after string }{
	"no images": {
		"# top\nspec:\n    a: 'x' # é\n    list:\n    - 1\n\n# end\nkind: k\n",
		"# top\nspec:\n    a: 'x' # é\n    list:\n    - 1\n    images:\n        digests:\n            r/b:1: sha:b\n            r/d:1: sha:d\n\n# end\nkind: k\n",
	},
	"no last newline": {
		"spec:\n  images:\n    registry: r # ours",
		"spec:\n  images:\n    registry: r # ours\n    digests:\n      r/b:1: sha:b\n      r/d:1: sha:d",
	},
	"document markers and anchors": {
		"---\nspec:\n  a: &a {x: 1}\n  b:\n    <<: *a\n...\n---\n",
		"---\nspec:\n  a: &a {x: 1}\n  b:\n    <<: *a\n  images:\n    digests:\n      r/b:1: sha:b\n      r/d:1: sha:d\n...\n---\n",
	},
	"text that keeps its blank lines": {
		"spec:\n  a: |+\n    x\n\n",
		"spec:\n  images:\n    digests:\n      r/b:1: sha:b\n      r/d:1: sha:d\n  a: |+\n    x\n\n",
	},
	"empty braces": {
		"spec:\n  images:\n    digests: {} # later\n  a: 1\n",
		"spec:\n  images:\n    digests: # later\n      r/b:1: sha:b\n      r/d:1: sha:d\n  a: 1\n",
	},
	"changed, stale and new": {
		"spec:\n  images:\n    digests:\n      # why\n      'r/a:1': 'sha:a'\n      'r/b:1':   'sha:old' # note\n      r/c:1: sha:c # gone\n  a: 1\n",
		"spec:\n  images:\n    digests:\n      # why\n      'r/b:1':   'sha:b' # note\n      # gone\n      'r/d:1': 'sha:d'\n  a: 1\n",
	},
	"aliased digest": {
		"spec:\n  images:\n    digests:\n      r/d:1: &x sha:b\n      r/b:1: *x\n",
		"spec:\n  images:\n    digests:\n      r/d:1: &x sha:d\n      r/b:1: sha:b\n",
	},
	"comments stay with what they are about": {
		"spec:\n  images:\n    digests:\n      r/a:1: sha:a\n\n      # about b\n      r/b:1: sha:old\n\n  # about a\n  a: 1\n",
		"spec:\n  images:\n    digests:\n\n      # about b\n      r/b:1: sha:b\n      r/d:1: sha:d\n\n  # about a\n  a: 1\n",
	},
	"as formatters write long lines": {
		"spec:\n  images:\n    digests:\n      ? r/b:1\n      : sha:old\n      r/d:1: >-\n        sha:old\n",
		"spec:\n  images:\n    digests:\n      ? r/b:1\n      : sha:b\n      r/d:1: >-\n        sha:d\n",
	},
	"braces with a last comma": {
		"spec:\n  images: {\n    registry: r,\n  }\n",
		"spec:\n  images: {\n    registry: r,\n    \"digests\": {\n      \"r/b:1\": \"sha:b\",\n      \"r/d:1\": \"sha:d\"\n    },\n  }\n",
	},
	"braces with a last comment": {
		"spec:\n  images: {\n    registry: r # ours }\n  }\n",
		"spec:\n  images: {\n    \"digests\": {\n      \"r/b:1\": \"sha:b\",\n      \"r/d:1\": \"sha:d\"\n    },\n    registry: r # ours }\n  }\n",
	},
	"flow": {
		"spec: {é: it's, b: [\"}\", '#''']} # end\n",
		"spec: {é: it's, b: [\"}\", '#'''],\n  \"images\": {\n    \"digests\": {\n      \"r/b:1\": \"sha:b\",\n      \"r/d:1\": \"sha:d\"\n    }\n  }} # end\n",
	},
	"flow on one line": {
		"spec:\n  images: {digests: {r/a:1: sha:a, r/b:1: sha:old, r/e:1: sha:e}, registry: r}\n",
		"spec:\n  images: {digests: {\n    r/b:1: sha:b,\n    \"r/d:1\": \"sha:d\"}, registry: r}\n",
	},
	"flow with comments": {
		"spec:\n  images:\n    digests: {\n      'r/b:1': 'sha:b' # one, }\n    }\n",
		"spec:\n  images:\n    digests: {\n      'r/b:1': 'sha:b', # one, }\n      'r/d:1': 'sha:d'\n    }\n",
	},
	"JSON": {
		"{\n\t\"spec\": {\n\t\t\"a\": \"\\\"}\"\n\t}\n}\n",
		"{\n\t\"spec\": {\n\t\t\"a\": \"\\\"}\",\n\t\t\"images\": {\n\t\t\t\"digests\": {\n\t\t\t\t\"r/b:1\": \"sha:b\",\n\t\t\t\t\"r/d:1\": \"sha:d\"\n\t\t\t}\n\t\t}\n\t}\n}\n",
	},
	"JSON on one line": {
		`{"spec":{"a":{}},"kind":"k"}` + "\n",
		"{\"spec\":{\"a\":{},\n  \"images\": {\n    \"digests\": {\n      \"r/b:1\": \"sha:b\",\n      \"r/d:1\": \"sha:d\"\n    }\n  }},\"kind\":\"k\"}\n",
	},
}

func TestOnlyTheDigestsChange(t *testing.T) {
	utf16As := func(order binary.ByteOrder) func(string) string {
		return func(text string) string {
			data, err := binary.Append(nil, order, utf16.Encode([]rune("\uFEFF"+text)))
			require.NoError(t, err)
			return string(data)
		}
	}
	for saved, save := range map[string]func(string) string{
		"clean":    func(text string) string { return text },
		"Notepad":  func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":       func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"UTF-16LE": utf16As(binary.LittleEndian),
		"UTF-16BE": utf16As(binary.BigEndian),
	} {
		for name, layout := range layouts {
			t.Run(saved+"/"+name, func(t *testing.T) {
				for _, text := range []string{layout.before, layout.after} {
					got, err := SetDigests("f", []byte(save(text)), pins)
					require.NoError(t, err)
					assert.Equal(t, save(layout.after), string(got))
				}
			})
		}
	}
}

func TestAnyRunOfLocksOnTheExamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, example := range stacktest.Examples(t) {
		block := stacktest.ExampleSpec(t, example)
		compact, err := yaml.YAMLToJSON(block)
		require.NoError(t, err)
		indented, err := json.MarshalIndent(json.RawMessage(compact), "", "    ")
		require.NoError(t, err)
		for _, data := range [][]byte{block, compact, indented} {
			wasJSON, comments := json.Valid(data), strings.Count(string(data), "#")
			for range 8 {
				digests := map[string]string{}
				for range 1 + random.IntN(5) {
					digests[fmt.Sprintf("r/x:%d", random.IntN(8))] = fmt.Sprintf("sha:%d", random.IntN(2))
				}
				edited, err := SetDigests(example, data, digests)
				require.NoError(t, err, "%s", data)
				data = edited
				var got struct {
					Spec struct {
						Images struct{ Digests map[string]string }
					}
				}
				require.NoError(t, yaml.Unmarshal(data, &got))
				require.Equal(t, digests, got.Spec.Images.Digests)
				require.Equal(t, wasJSON, json.Valid(data), "%s", data)
				require.Equal(t, comments, strings.Count(string(data), "#"))
			}
		}
	}
}

func TestRefusesToChangeAnythingElse(t *testing.T) {
	for _, text := range []string{
		"spec:\n  images:\n    digests: &d {r/b:1: sha:old}\n  other: *d\n",
		"spec:\n  other: &i {registry: r}\n  images: *i\n",
		"spec:\n  <<: {images: {registry: r}}\n",
		"spec:\n  images:\n    digests:\n      r/a:1: # a comment that would be lost\n        sha:a\n",
	} {
		_, err := SetDigests("f", []byte(text), pins)
		assert.ErrorContains(t, err, "f: cannot write spec.images.digests without changing something else", text)
	}
}

func FuzzSetDigests(f *testing.F) {
	for _, layout := range layouts {
		f.Add(layout.before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once, err := SetDigests("f", []byte(text), pins); err == nil {
			twice, err := SetDigests("f", once, pins)
			require.NoError(t, err)
			require.Equal(t, once, twice)
		}
	})
}

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o640))
	require.NoError(t, os.Symlink("file", link))
	before, err := os.Stat(file)
	require.NoError(t, err)

	require.NoError(t, Replace(link, []byte("old"), []byte("new")))
	require.ErrorContains(t, Replace(link, []byte("old"), []byte("lost")), "changed in the meantime")

	content, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "new", string(content))
	after, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
	assert.False(t, os.SameFile(before, after), "written in place, where a crash would leave a part")
	_, err = os.Readlink(link)
	assert.NoError(t, err)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)
}

func TestReplaceWaitsForAnotherAndKeepsItsChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		file := filepath.Join(dir, "file")
		require.NoError(t, os.WriteFile(file, []byte("old"), 0o666))
		second := make(chan error, 1)
		require.NoError(t, dirlock.Do(dir, func() error {
			go func() { second <- Replace(file, []byte("old"), []byte("second")) }()
			synctest.Wait()
			return os.WriteFile(file, []byte("first"), 0o666)
		}))
		assert.ErrorContains(t, <-second, "changed in the meantime")
	})
}

func TestReplaceClearsWhatAKilledRunLeft(t *testing.T) {
	dir := t.TempDir()
	file, left := filepath.Join(dir, "file"), filepath.Join(dir, ".gpuloom.tmp")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o666))
	require.NoError(t, os.WriteFile(left, []byte("half of it"), 0o444))
	require.NoError(t, Replace(file, []byte("old"), []byte("new")))
	assert.NoFileExists(t, left)
}
