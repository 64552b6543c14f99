// Command gpuloom renders a complete GPU stack for Kubernetes from one short spec.
package main

import (
	"os"

	"github.com/gpuloom/gpuloom/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
