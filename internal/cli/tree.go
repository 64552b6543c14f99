package cli

import "github.com/spf13/cobra"

// Tree returns every command, for the compatibility tests. Help shows neither a flag's type nor all of its choices.
func Tree() *cobra.Command { return newRoot() }
