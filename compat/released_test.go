// Package compat_test holds gpuloom to what it has released: what users have
// stored, and what they rely on in its output. CONTRIBUTING.md lists the gates.
//
// No command changes or removes a line in testdata. The flag -add only appends.
package compat_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var add = flag.Bool("add", false, "append what is new to the files in testdata, which promises it for good")

func releasedFile(name string) string { return filepath.Join("testdata", "released", name) }

// readLines leaves out empty lines and comments.
func readLines(t *testing.T, file string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if *add && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	require.NoError(t, err, "to store a new file, run: go test ./compat -run '^%s$' -add", t.Name())
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// without returns the lines that are not among others, sorted and each once.
func without(lines, others []string) []string {
	rest := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	slices.Sort(rest)
	return slices.Compact(rest)
}

// released returns a file's lines. Under -add it first appends those of today that the file lacks.
func released(t *testing.T, file string, today []string) []string {
	t.Helper()
	stored := readLines(t, file)
	if fresh := without(today, stored); *add && len(fresh) > 0 {
		out, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
		require.NoError(t, err)
		_, err = out.WriteString(strings.Join(fresh, "\n") + "\n")
		require.NoError(t, errors.Join(err, out.Close()))
		stored = append(stored, fresh...)
	}
	require.NotEmpty(t, stored, "%s holds nothing", file)
	return stored
}

// assertKept fails unless each line of a file is still true today. Today may have more.
func assertKept(t *testing.T, file string, today []string) {
	t.Helper()
	stored := readLines(t, file)
	if lost := without(stored, today); len(lost) > 0 {
		t.Fatalf("these lines of %s were released, and are no longer true:\n%s\n\nthese are true today, and are not in it:\n%s",
			file, strings.Join(lost, "\n"), strings.Join(without(today, stored), "\n"))
	}
	released(t, file, today)
}
