package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func newArgoCD() *cobra.Command {
	group := &cobra.Command{
		Use:   "argocd",
		Short: "Act as Argo CD's config management plugin",
		Args:  cobra.NoArgs,
		// Help with status 0 would be read as an empty stack, and prune everything.
		RunE: func(*cobra.Command, []string) error {
			return wrongUsage("missing command; run 'gpuloom argocd generate'")
		},
	}
	group.AddCommand(&cobra.Command{
		Use:   "generate",
		Short: "Print the objects of the gpuloom.yaml in the current directory",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if hasPluginParameters() {
				return errors.New("the Application gives the plugin parameters or env, and gpuloom takes none; put the settings in gpuloom.yaml")
			}
			manifests, err := renderSpec(cmd, nil)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(manifests.YAML())
			return err
		}),
	})
	return group
}

func hasPluginParameters() bool {
	return !slices.Contains([]string{"", "null", "[]"}, os.Getenv("ARGOCD_APP_PARAMETERS")) ||
		slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "ARGOCD_ENV_") })
}
