package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// choice is a flag that takes one of a few words. The first is its default.
type choice struct {
	value   string
	choices []string
}

func addFormatFlag(cmd *cobra.Command, choices ...string) *choice {
	format := &choice{choices[0], choices}
	cmd.Flags().Var(format, "format", "how to print the result")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	return format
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
