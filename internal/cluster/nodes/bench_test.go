package nodes

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
	kubeyaml "sigs.k8s.io/yaml"
)

// BenchmarkSplitting pairs Read with the libraries alone, for docs/performance.md.
// A process keeps the heap that it once needed, so run each case in its own.
func BenchmarkSplitting(b *testing.B) {
	ours := func(r io.Reader) error {
		_, err := Read(r)
		return err
	}
	for _, c := range []struct {
		name, format string
		read         func(io.Reader) error
	}{
		{"ours", "YAML", ours},
		{"ours", "JSON", ours},
		{"library", "YAML", func(r io.Reader) error { return yaml.NewDecoder(r).Decode(&struct{ Items []listed }{}) }},
		{"library", "JSON", streamJSON},
	} {
		for _, count := range []int{5_000, 10_001} {
			if c.name == "library" && c.format == "YAML" && count > 5_000 {
				continue // It would take gigabytes.
			}
			b.Run(fmt.Sprintf("%s/%d/%s", c.format, count, c.name), func(b *testing.B) {
				file := realListing(b, c.format, count)
				for b.Loop() {
					_, err := file.Seek(0, io.SeekStart)
					require.NoError(b, err)
					if err := c.read(file); count <= 5_000 {
						require.NoError(b, err)
					} else {
						require.ErrorIs(b, err, errTooMany)
					}
				}
				var used runtime.MemStats
				runtime.ReadMemStats(&used)
				b.ReportMetric(float64(used.HeapSys>>20), "heap-MiB")
			})
		}
	}
}

// streamJSON is the leanest that encoding/json can be: it holds the text of one item at a time.
func streamJSON(r io.Reader) error {
	var all listing
	decoder := json.NewDecoder(r)
	for token := json.Token(nil); token != json.Delim('['); {
		var err error
		if token, err = decoder.Token(); err != nil {
			return err
		}
	}
	for decoder.More() {
		var item listed
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		if err := all.add(&item); err != nil {
			return err
		}
	}
	return nil
}

// realListing writes nodes with NFD's labels and a kubelet's 50 images, laid out as by kubectl.
func realListing(b *testing.B, format string, count int) *os.File {
	labels, images := map[string]string{}, make([]any, 50)
	for i := range 120 {
		labels[fmt.Sprint("feature.node.kubernetes.io/cpu-cpuid.FEATURE", i)] = "true"
	}
	for i := range images {
		repository := fmt.Sprint("registry.example.com/team/image-", i)
		images[i] = map[string]any{"names": []string{fmt.Sprintf("%s@sha256:%064d", repository, i), repository + ":v1"}, "sizeBytes": 123456789}
	}
	node := map[string]any{"kind": "Node", "metadata": map[string]any{"name": "NAME", "labels": labels}, "status": map[string]any{"images": images}}
	start, gap, end := "items:\n", "", ""
	item, err := kubeyaml.Marshal([]any{node})
	if format == "JSON" {
		start, gap, end = `{"items": [`, ",", "]}"
		item, err = json.MarshalIndent(node, "        ", "    ")
	}
	require.NoError(b, err)
	file, err := os.Create(filepath.Join(b.TempDir(), "nodes"))
	require.NoError(b, err)
	b.Cleanup(func() { file.Close() })
	for i := range count {
		_, err = file.WriteString(start + strings.Replace(string(item), "NAME", fmt.Sprint("n", i), 1))
		require.NoError(b, err)
		start = gap
	}
	_, err = file.WriteString(end)
	require.NoError(b, err)
	return file
}
