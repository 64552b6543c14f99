package names

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The hashes are the first 8 digits that sha256sum prints for the joined parts.
func TestWorkload(t *testing.T) {
	assert.Equal(t, "nvidia-driver-canary-rhel9", Workload("nvidia-driver", "canary", "rhel9", ""))
	assert.Equal(t, "nvidia-driver-rhel9-6-c93d996a", Workload("nvidia-driver", "", "rhel9.6"))
	assert.Equal(t, strings.Repeat("a", 63), Workload(strings.Repeat("a", 63)))
	assert.Equal(t, strings.Repeat("a", 54)+"-ffe054fe", Workload(strings.Repeat("a", 64)))
}
