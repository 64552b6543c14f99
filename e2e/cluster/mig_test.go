package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/sandbox"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestMIGManagerLabelsItsOwnNodeWithTheLayout(t *testing.T) {
	t.Parallel()
	const migConfig = "nvidia.com/mig.config"
	c := install(t, stack.Example(t, "rhel-mig-canary"))
	c.AddNode("stock", rhelGPU, labels{poolLabel: "mig"})
	c.AddNode("moved", rhelGPU, labels{poolLabel: "mig-mixed", migConfig: "all-1g.5gb"})
	c.AddNode("other", rhelGPU, labels{poolLabel: "mig"})

	for node, layout := range map[string]string{"stock": "all-1g.5gb", "moved": "custom"} {
		pod := sandbox.New(t, c, c.BoundPod(migManager, node), fakehost.Host{OS: fakehost.RHEL9}.Write(t))
		require.Zero(t, pod.Run("choose-layout"))
		assert.Equal(t, layout, c.Labels(node)[migConfig], node)
	}

	assert.NotContains(t, c.Labels("other"), migConfig)
	c.AssertNothingForbidden(migManager)
}
