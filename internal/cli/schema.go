package cli

import (
	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/generator/spec"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the spec's JSON Schema, for completion in editors",
		Example: `  gpuloom schema > gpuloom.schema.json

  # Then start the spec with this comment:
  # yaml-language-server: $schema=gpuloom.schema.json`,
		Args: cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error { return printResult(cmd, spec.JSONSchema()) }),
	}
}
