package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

func TestAPoolThatIsOffIsAChoiceWhateverItsLabel(t *testing.T) {
	for _, label := range []string{"example.com/pool", names.OSID, names.NFDPrefix + "cpu-model.vendor_id"} {
		w := newWorld(t, rhel+", poolLabel: "+label+
			", pools: [{name: rocky, profile: rocky}, {name: ubuntu, nvidia: {enabled: false}}]")
		w.addNode("new", stacktest.OS("rhel", "9.6"), stacktest.NVIDIA, label+"=ubuntu")
		assert.Equal(t, []string{"info node-left-out new"}, outline(w.diagnose().Report), label)
	}
}

func TestAPluginThatCanRunNowhereIsReported(t *testing.T) {
	w := newWorld(t, rhel)
	w.offer("gpu", 0, 0)
	podspec.NodeTerms(&w.workload("nvidia-device-plugin").Spec.Template.Spec)[0] = corev1.NodeSelectorTerm{}
	assert.Equal(t, []string{"error node-excluded gpu"}, outline(w.diagnose().Report))
}
