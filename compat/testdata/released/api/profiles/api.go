// Package profiles declares what has been released. Add to it, and change nothing.
package profiles

import "embed"

var FS embed.FS
