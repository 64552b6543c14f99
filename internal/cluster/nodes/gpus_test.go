package nodes_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
)

func TestInstanceTypes(t *testing.T) {
	for instance, want := range map[string]string{
		"g5.xlarge": "nvidia", "p4d.24xlarge": "nvidia", "gr6.4xlarge": "nvidia", "g4dn.metal": "nvidia",
		"g2-standard-4": "nvidia", "g4ad.xlarge": "amd", "t3.medium": "", "m7g.large": "", "r6g.xlarge": "", "gp1.large": "", "": "",
	} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelInstanceTypeStable: instance}}}
		described := nodes.Describe([]*corev1.Node{node})
		assert.Equal(t, want, strings.Join(described[0].VendorNames(), " "), instance)
	}
}
