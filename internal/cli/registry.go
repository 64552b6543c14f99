package cli

import "github.com/spf13/cobra"

func registryCommands() []*cobra.Command { return nil }
