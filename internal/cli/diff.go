package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/outdir"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/diff"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say which pods, workloads, permissions and images a change affects",
		Long: `Say which pods restart, move or go, which of those disturb running GPU jobs,
what GPU workloads must change, which permissions and images change, and how to
prune. It reads no cluster, and exits 0 whether or not there are changes.

OLD and NEW are each a spec, the output of render as a file or a directory, or -
for standard input. An empty OLD stands for a first install. To learn which
resources are renamed, give two specs.`,
		Example: `  # What would my edit do?
  git show HEAD:gpuloom.yaml | gpuloom diff - gpuloom.yaml

  # What would this version of gpuloom change in the committed output?
  gpuloom diff rendered gpuloom.yaml --format markdown`,
		Args: cobra.ExactArgs(2),
	}
	format := addFormatFlag(cmd, "text", "markdown")
	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		if args[0] == "-" && args[1] == "-" {
			return wrongUsage("only one of OLD and NEW can be standard input")
		}
		// Both are read before either is parsed, so that one that is too large is refused at once.
		oldInput, oldErr := readSpecOrOutput(cmd, args[0])
		newInput, newErr := readSpecOrOutput(cmd, args[1])
		if err := errors.Join(oldErr, newErr); err != nil {
			return err
		}
		before, _, oldErr := readStack(cmd, oldInput)
		after, apply, newErr := readStack(cmd, newInput)
		if err := errors.Join(oldErr, newErr); err != nil {
			return err
		}
		if len(after.Objects) == 0 {
			return fmt.Errorf("%s is empty; name a spec or its output", args[1])
		}
		report, err := diff.Compare(before, after)
		if err != nil {
			return err
		}
		if format.value == "markdown" {
			return printResult(cmd, report.Markdown(apply))
		}
		return printResult(cmd, report.Text(apply))
	})
	return cmd
}

// readStack parses a spec or its output, and returns the command that applies it. Only a spec gives the stack a plan.
func readStack(cmd *cobra.Command, input specOrOutput) (stack render.Stack, apply string, err error) {
	word := diff.Quote(input.name)
	if input.name == "-" {
		word = "NEW"
	}
	switch stack.Stack, err = rendered.Read(input.data); {
	case errors.Is(err, rendered.ErrSpec) && !input.isDir:
		stack, err = specFile{input.name, input.data}.load(cmd)
		return stack, "gpuloom render " + word + " | kubectl apply -f -", err
	case err != nil:
		// If a line is not valid YAML, the reader of specs also knows the cure.
		var problems problem.List
		if _, specErr := decode.Documents(input.name, input.data); errors.As(specErr, &problems) && problems[0].Line > 0 && !input.isDir {
			return stack, "", specErr
		}
		return stack, "", fmt.Errorf("%s is neither a GPUStack nor rendered output: %w", input.name, err)
	case input.isDir:
		return stack, "kubectl apply -k " + word, nil
	}
	return stack, "kubectl apply -f " + word, nil
}

// specOrOutput is the text of one side of a diff. The files of a rendered directory are joined into one stream.
type specOrOutput struct {
	name  string
	data  []byte
	isDir bool
}

func readSpecOrOutput(cmd *cobra.Command, name string) (specOrOutput, error) {
	budget := limit.Output.Budget()
	path, input := name, cmd.InOrStdin()
	if name != "-" {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			// Rendered files come first, since a spec beside them may be newer than what was applied.
			documents, err := outdir.Read(name, func(r io.Reader) ([]byte, error) { return decode.ReadText(budget, r) })
			if err != nil || documents != nil {
				return specOrOutput{name, bytes.Join(documents, []byte("\n---\n")), true}, err
			}
			path = filepath.Join(name, defaultSpec)
		}
		file, err := os.Open(path)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && path != name:
			return specOrOutput{}, fmt.Errorf("%s holds neither %s nor files that `gpuloom render -o` wrote; "+
				"name a spec or its output, or for an overlay give what `kustomize build` prints", name, defaultSpec)
		case missing:
			return specOrOutput{}, fmt.Errorf("%s: no such file; name a spec or its output", name)
		case err != nil:
			return specOrOutput{}, err
		}
		defer file.Close()
		input = file
	}
	data, err := decode.ReadText(budget, input)
	if err != nil {
		return specOrOutput{}, fmt.Errorf("%s: %w", path, err)
	}
	return specOrOutput{name, data, false}, nil
}
