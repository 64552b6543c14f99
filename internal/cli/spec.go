package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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

// specFile is a spec's text, and the name to report it by.
type specFile struct {
	name string
	data []byte
}

// readSpec reads the SPEC that args may name.
func readSpec(cmd *cobra.Command, args []string) (specFile, error) {
	name := defaultSpec
	if len(args) > 0 {
		name = args[0]
	}
	if name == "-" {
		return readLimited("stdin", cmd.InOrStdin())
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		name = filepath.Join(name, defaultSpec)
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return specFile{}, fmt.Errorf("%s: no such file; name a spec, or a directory that holds %s", name, defaultSpec)
	}
	if err != nil {
		return specFile{}, err
	}
	defer file.Close()
	return readLimited(name, file)
}

func readLimited(name string, r io.Reader) (specFile, error) {
	data, err := limit.File.Budget().ReadAll(r)
	if err != nil {
		return specFile{}, fmt.Errorf("%s: %w", name, err)
	}
	return specFile{name, data}, nil
}

// render renders a spec, and prints its warnings.
func (f specFile) render(cmd *cobra.Command) (generator.Manifests, error) {
	stack, err := generator.Parse(f.name, f.data)
	if err != nil {
		return nil, err
	}
	for _, warning := range stack.Warnings() {
		cmd.PrintErrln("warning:", warning)
	}
	return generator.Render(stack)
}

// renderSpec renders the SPEC that args may name.
func renderSpec(cmd *cobra.Command, args []string) (generator.Manifests, error) {
	file, err := readSpec(cmd, args)
	if err != nil {
		return nil, err
	}
	return file.render(cmd)
}

// load plans and renders a spec for a tool, and prints its warnings.
func (f specFile) load(cmd *cobra.Command) (render.Stack, error) {
	stack, err := render.Load(f.name, f.data)
	if err != nil {
		return stack, err
	}
	for _, warning := range stack.Report.Warnings() {
		cmd.PrintErrln("warning:", warning)
	}
	return stack, nil
}

// loadSpec loads the SPEC that args may name.
func loadSpec(cmd *cobra.Command, args []string) (render.Stack, error) {
	file, err := readSpec(cmd, args)
	if err != nil {
		return render.Stack{}, err
	}
	return file.load(cmd)
}
