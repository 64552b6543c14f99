package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/host"
)

func newHost() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "host [SPEC]",
		Short: "Print what the nodes must have, and a test pod",
		Long: `Host prints, for each vendor and each pool that differs, what the nodes must
have, what a workload must ask for, and a test pod. For Talos it adds an Image
Factory schematic and a machine config patch. The prose is in YAML comments.

` + specHelp,
		Example: `  gpuloom host --only pod | kubectl apply -f -
  gpuloom host --only schematic --driver-branch production > schematic.yaml
  gpuloom host --only patch --vendor nvidia --os-version v1.12.6 > patch.yaml`,
		Args: cobra.MaximumNArgs(1),
	}
	only := addChoice(cmd, "only", "print just this part", "", host.Schematic, host.Patch, host.Pod)
	vendor := addChoice(cmd, "vendor", "just this vendor", "", model.VendorNames()...)
	branch := addChoice(cmd, "driver-branch", "Talos: NVIDIA's branch", "lts", "lts", "production")
	modules := addChoice(cmd, "modules", "Talos: NVIDIA's modules", "open", "open", "proprietary")
	intelModule := addChoice(cmd, "intel-module", "the Intel GPUs' module", "i915", "i915", "xe")
	pool := cmd.Flags().String("pool", "", "just this pool, or . for nodes in none")
	osVersion := cmd.Flags().String("os-version", "", "Talos: this version, not osVersions")

	cmd.RunE = action(func(cmd *cobra.Command, args []string) error {
		stack, err := loadSpec(cmd, args)
		if err != nil {
			return err
		}
		sections, err := host.Describe(stack, host.Options{
			Branch: branch.value, Modules: modules.value, IntelModule: intelModule.value,
			OSVersion: *osVersion, Vendor: vendor.value, Pool: *pool,
		})
		if err != nil {
			return err
		}
		if len(sections) == 0 {
			return errors.New("the spec has no GPUs that --vendor and --pool match; leave them out to see all")
		}
		for _, flag := range []string{"driver-branch", "modules", "os-version"} {
			if cmd.Flags().Changed(flag) && !slices.ContainsFunc(sections, func(s host.Section) bool { return s.Talos != nil }) {
				return wrongUsage("--%s is for Talos nodes, and these are none; set the driver under nvidia.driver in the spec", flag)
			}
		}
		text := host.Text(sections)
		if only.value != "" {
			if text, err = host.Only(sections, only.value); err != nil {
				return err
			}
		}
		return printResult(cmd, text)
	})
	return cmd
}
