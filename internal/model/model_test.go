package model_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// The tools would silently pass over a pod that the model does not know.
func TestTheModelAndTheRendererHaveTheSameComponents(t *testing.T) {
	unseen := slices.DeleteFunc(slices.Clone(model.Components), func(c *model.Component) bool { return c.Job == model.Operates })
	for _, example := range stacktest.Examples(t) {
		for name, template := range stacktest.Example(t, example).Templates() {
			component := model.ComponentOf(&template.Spec)
			require.NotNil(t, component, "%s in the example %s has no container that is named after one of model.Components", name, example)
			assert.Equal(t, component.Name, template.Labels[names.ComponentLabel], name)
			unseen = slices.DeleteFunc(unseen, func(c *model.Component) bool { return c == component })
		}
	}
	assert.Empty(t, unseen, "no example renders these components")
}

func TestTheOperatorsExporterIsKnownUnderDRA(t *testing.T) {
	component, ours := model.Identify(map[string]string{"app": "nvidia-dcgm-exporter-dra"}, &corev1.PodSpec{})
	assert.Same(t, model.NVIDIAExporter, component)
	assert.False(t, ours)
}

func TestOnlyGPUsAreAVendorsResources(t *testing.T) {
	for resource, want := range map[corev1.ResourceName]*model.Vendor{
		"nvidia.com/gpu": model.NVIDIA, "nvidia.com/gpu.shared": model.NVIDIA, "nvidia.com/mig-1g.10gb": model.NVIDIA,
		"gpu.intel.com/xe": model.Intel, "amd.com/gpu": model.AMD, "amd.com/cpx_nps4": model.AMD,
		"nvidia.com/hostdev": nil, "amd.com/nic": nil, "gpu.intel.com/i915_monitoring": nil, "example.com/gpu": nil, "cpu": nil,
	} {
		assert.Equal(t, want, model.VendorOf(resource), resource)
	}
}
