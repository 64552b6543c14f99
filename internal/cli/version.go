package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print gpuloom's version and the releases that it can render",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			version := "(unknown)"
			if info, known := debug.ReadBuildInfo(); known {
				version = info.Main.Version
			}
			return printResult(cmd, fmt.Sprintf("gpuloom %s\nreleases: %s\n", version, strings.Join(catalog.Releases.Names(), ", ")))
		}),
	}
}
