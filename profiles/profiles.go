// Package profiles holds gpuloom's built-in data.
package profiles

import "embed"

// FS has a YAML file for each distribution, container runtime and release.
//
//go:embed distributions runtimes releases
var FS embed.FS
