package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/tool/layout"
	"github.com/gpuloom/gpuloom/internal/tool/reference"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:     "explain [FIELD]",
		Short:   "Describe a field of the spec, and the fields within it",
		Example: "  gpuloom explain nvidia.driver",
		Args:    cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			field, path, err := reference.Find(strings.Join(args, ""))
			if err != nil {
				return err
			}
			text := describeField("", path, field)
			for _, key := range slices.Sorted(maps.Keys(field.Fields())) {
				text += "\n" + describeField("  ", key, field.Fields()[key])
			}
			return printResult(cmd, text)
		}),
	}
}

func describeField(indent, name string, field *reference.Schema) string {
	text := layout.Wrap(indent, name+" ("+field.TypeName()+")") + layout.Wrap(indent+"  ", field.Description)
	if field.Examples != nil {
		text += layout.Wrap(indent+"  Built in: ", strings.Join(field.Examples, ", "))
	}
	return text
}
