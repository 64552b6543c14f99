package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/render/outdir"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/diff"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say which pods, permissions and images a change affects",
		Long: `Say which pods restart, move or go, which of those disturb running GPU jobs,
which permissions and images change, and how to prune. It reads no cluster, and
exits 0 whether or not there are changes.

OLD and NEW are each a spec, the output of render as a file or a directory, or -
for standard input. An empty OLD stands for a first install.`,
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

// readStack reads a spec or its output, and returns the command that applies it.
func readStack(cmd *cobra.Command, input specOrOutput) (stack *rendered.Stack, apply string, err error) {
	name, data := input.name, input.data
	word := diff.Quote(name)
	if name == "-" {
		word = "NEW"
	}
	isSpec, _ := regexp.Match(`kind["']?\s*:\s*["']?GPUStack\b`, data)
	switch apply = "kubectl apply -f " + word; {
	case input.isDir:
		apply = "kubectl apply -k " + word
	case isSpec:
		manifests, err := specFile{name, data}.render(cmd)
		if err != nil {
			return nil, "", err
		}
		data, apply = manifests.YAML(), "gpuloom render "+word+" | kubectl apply -f -"
	}
	if stack, err = rendered.Read(data); err != nil {
		return nil, "", fmt.Errorf("%s is neither a GPUStack nor rendered output: %w", name, err)
	}
	return stack, apply, nil
}

// specOrOutput is the text of one side of a diff. A rendered directory is one stream.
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
			// What is committed there counts, even if a newer spec lies beside it.
			documents, err := outdir.Read(name, func(r io.Reader) ([]byte, error) { return decode.ReadText(budget, r) })
			if err != nil || documents != nil {
				return specOrOutput{name, bytes.Join(documents, []byte("\n---\n")), true}, err
			}
			path = filepath.Join(name, defaultSpec)
		}
		file, err := os.Open(path)
		if err != nil {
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
