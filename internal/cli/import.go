package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/input/limit"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/tool/importer"
)

func newImport() *cobra.Command {
	var profileName string
	var kernels []string
	chart := &choice{choices: importer.Charts()}
	cmd := &cobra.Command{
		Use:   "import FILE... --profile PROFILE",
		Short: "Print a spec from the GPU Operator's or a plugin chart's settings",
		Long: `Import reads Helm values, a Flux HelmRelease, an Argo CD Application, a k3s or
RKE2 HelmChart, a ClusterPolicy or a GpuDevicePlugin, and prints a spec that
renders. Give the ConfigMaps, Secrets and values files that they name as further
files. Of two values files the later wins. FILE may be - for standard input.

Standard error lists each key that was not carried over or had no effect, and
then the order in which to cut over.

Charts:
  ` + strings.Join(importer.Charts(), "\n  "),
		Example: `  gpuloom import release.yaml time-slicing.yaml --profile talos > gpuloom.yaml
  kubectl get clusterpolicy -o yaml | gpuloom import - --profile openshift`,
		Args: cobra.MinimumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			profile, err := catalog.FindProfile(profileName)
			if err != nil {
				return wrongUsage("--profile: %w", err)
			}
			var files []importer.File
			total := limit.Import.Budget()
			for _, name := range args {
				data, err := readInput(cmd, name, "name each values file or manifest, as in DIR/*.yaml", limit.File.Budget().ReadAll)
				if err != nil {
					return err
				}
				if _, err := total.Write(data); err != nil {
					return fmt.Errorf("%s: %w", inputName(name), err)
				}
				files = append(files, importer.File{Name: inputName(name), Data: data})
			}
			result, err := importer.Import(files, importer.Options{Profile: profile, Chart: chart.value, Kernels: kernels})
			if err != nil {
				return err
			}
			if err := printResult(cmd, string(result.Spec)); err != nil {
				return err
			}
			cmd.PrintErr(result.Report())
			return nil
		}),
	}
	cmd.Flags().StringVar(&profileName, "profile", "", "the nodes' distribution (see 'gpuloom profiles')")
	cmd.Flags().Var(chart, "chart", "the `chart` of values whose keys do not tell")
	cmd.Flags().StringSliceVar(&kernels, "kernel", nil, "for a precompiled driver: each `release` that 'uname -r' prints")
	cobra.CheckErr(cmd.MarkFlagRequired("profile"))
	complete(cmd, "chart", chart.choices)
	complete(cmd, "profile", catalog.Profiles.Names())
	return cmd
}
