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

	"github.com/gpuloom/gpuloom/internal/decode"
	"github.com/gpuloom/gpuloom/internal/diff"
	"github.com/gpuloom/gpuloom/internal/outdir"
	"github.com/gpuloom/gpuloom/internal/rendered"
)

// maxOutputBytes is several times the output of the largest spec.
const maxOutputBytes = 64 << 20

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
		before, _, oldErr := readStack(cmd, args[0])
		after, apply, newErr := readStack(cmd, args[1])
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
func readStack(cmd *cobra.Command, name string) (stack *rendered.Stack, apply string, err error) {
	word := diff.Quote(name)
	if name == "-" {
		word = "NEW"
	}
	data, isDir, err := readSpecOrOutput(cmd, name)
	isSpec, _ := regexp.Match(`kind["']?\s*:\s*["']?GPUStack\b`, data)
	switch apply = "kubectl apply -f " + word; {
	case err != nil:
		return nil, "", err
	case isDir:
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

// readSpecOrOutput returns a rendered directory as one stream.
func readSpecOrOutput(cmd *cobra.Command, name string) (data []byte, isDir bool, err error) {
	input := cmd.InOrStdin()
	if name != "-" {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			// What is committed there counts, even if a newer spec lies beside it.
			if documents, err := outdir.Read(name); err != nil || documents != nil {
				return bytes.Join(documents, []byte("\n---\n")), true, err
			}
			name = filepath.Join(name, defaultSpec)
		}
		file, err := os.Open(name)
		if err != nil {
			return nil, false, err
		}
		defer file.Close()
		input = file
	}
	if data, err = io.ReadAll(decode.Text(io.LimitReader(input, maxOutputBytes+1))); len(data) > maxOutputBytes {
		return nil, false, fmt.Errorf("%s is larger than the limit of 64 MiB; is this the right file?", name)
	}
	return data, false, err
}
