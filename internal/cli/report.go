package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	choices []string
}

func addChoice(cmd *cobra.Command, name, usage, initial string, choices ...string) *choice {
	flag := &choice{initial, choices}
	cmd.Flags().Var(flag, name, usage)
	complete(cmd, name, choices)
	return flag
}

func addFormatFlag(cmd *cobra.Command, other string) *choice {
	return addChoice(cmd, "format", "how to print the result", "text", "text", other)
}

// complete has a shell offer the words for a flag.
func complete(cmd *cobra.Command, flag string, words []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

func (c *choice) String() string { return c.value }

func (c *choice) Type() string { return strings.Join(c.choices, "|") }

func (c *choice) Set(word string) error {
	value, known := decode.Choose(word, c.choices)
	if !known {
		return errors.New("write " + strings.Join(c.choices, " or "))
	}
	c.value = value
	return nil
}

// errReported fails a command whose result already says why.
var errReported = errors.New("")

// printReport prints in the format "text" or "json", and fails if a finding is an error.
func printReport(cmd *cobra.Command, report finding.Report, page finding.Page, format *choice) error {
	text, err := report.JSON()
	if format.value == "text" {
		text = report.Text(page, isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	}
	if err == nil {
		err = printResult(cmd, text)
	}
	if err == nil && report.Failed() {
		return errReported
	}
	return err
}
