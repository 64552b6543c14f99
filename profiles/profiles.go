// Package profiles holds gpuloom's built-in data.
package profiles

import "embed"

// FS has a YAML file for each distribution, container runtime and release, and base.yaml for what all distributions share.
//
//go:embed base.yaml distributions runtimes releases
var FS embed.FS
