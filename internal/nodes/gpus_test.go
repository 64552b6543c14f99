package nodes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/nodes"
)

func TestInstanceTypes(t *testing.T) {
	for instance, want := range map[string]string{
		"g5.xlarge": nodes.NVIDIA, "p4d.24xlarge": nodes.NVIDIA, "gr6.4xlarge": nodes.NVIDIA, "g4dn.metal": nodes.NVIDIA,
		"g2-standard-4": nodes.NVIDIA, "g4ad.xlarge": nodes.AMD, "t3.medium": "", "m7g.large": "", "r6g.xlarge": "", "gp1.large": "", "": "",
	} {
		for _, vendor := range nodes.Vendors {
			assert.Equal(t, vendor.Name == want, nodes.InstanceHas(instance, vendor.Name), "%s, %s", instance, vendor.Name)
		}
	}
}
