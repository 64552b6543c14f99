package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/render"
)

const (
	defaultSpec = "gpuloom.yaml"
	specHelp    = `SPEC is a file, a directory that holds gpuloom.yaml, or - for standard input.
The default is gpuloom.yaml.`
)

// readInput reads a file, or standard input if the path is "-". The cure says what to give instead of a path that is no file.
func readInput[T any](cmd *cobra.Command, path, cure string, read func(io.Reader) (T, error)) (content T, err error) {
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return content, fmt.Errorf("%s: no such file; %s", path, cure)
		} else if err != nil {
			return content, err
		}
		defer file.Close()
		if source = file; isDir(path) {
			return content, fmt.Errorf("%s: a directory; %s", path, cure)
		}
	}
	if content, err = read(source); err != nil {
		err = fmt.Errorf("%s: %w", inputName(path), err)
	}
	return content, err
}

// inputName is what messages call a path.
func inputName(path string) string {
	if path == "-" {
		return "stdin"
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// specFile is a spec's text, and the name to report it by.
type specFile struct {
	name string
	data []byte
}

// readSpec reads the SPEC that args may name.
func readSpec(cmd *cobra.Command, args []string) (specFile, error) {
	path := slices.Concat(args, []string{defaultSpec})[0]
	if isDir(path) {
		path = filepath.Join(path, defaultSpec)
	}
	data, err := readInput(cmd, path, "name a spec, or a directory that holds "+defaultSpec, limit.File.Budget().ReadAll)
	return specFile{inputName(path), data}, err
}

// renderSpec renders the SPEC that args may name, and prints its warnings.
func renderSpec(cmd *cobra.Command, args []string) (generator.Manifests, error) {
	file, err := readSpec(cmd, args)
	if err != nil {
		return nil, err
	}
	stack, err := generator.Parse(file.name, file.data)
	if err != nil {
		return nil, err
	}
	printWarnings(cmd, stack.Warnings())
	return generator.Render(stack)
}

// loadSpec is renderSpec for a tool, which needs the plan too.
func loadSpec(cmd *cobra.Command, args []string) (render.Stack, error) {
	file, err := readSpec(cmd, args)
	if err != nil {
		return render.Stack{}, err
	}
	return file.load(cmd)
}

func (f specFile) load(cmd *cobra.Command) (render.Stack, error) {
	stack, err := render.Load(f.name, f.data)
	if err == nil {
		printWarnings(cmd, stack.Report.Warnings())
	}
	return stack, err
}

func printWarnings[E error](cmd *cobra.Command, warnings []E) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", warning)
	}
}
