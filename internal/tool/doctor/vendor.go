package doctor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// vendor is how one maker's GPUs show in a cluster.
type vendor struct {
	name, title string
	plugins     []component
	validator   component
	// resources are prefixes of the resources that its plugin offers.
	resources []string
	// labels are true on a node that has such a GPU.
	labels []string
	// maybe are true on such a node too, but also where the GPU is an integrated one that nobody means to use.
	maybe []string
}

const (
	deployPrefix = "nvidia.com/gpu.deploy."
	pci          = names.NFDPrefix + "pci-"
)

var (
	nvidia = &vendor{
		name: "nvidia", title: "NVIDIA", plugins: []component{plugin, dra}, validator: validator,
		resources: []string{"nvidia.com/gpu", "nvidia.com/mig-"},
		labels:    []string{model.NVIDIA.Present, pci + "10de.present", pci + "0300_10de.present", pci + "0302_10de.present"},
	}
	intel = &vendor{
		name: "intel", title: "Intel", plugins: []component{intelPlugin}, validator: "intel-validator",
		resources: []string{"gpu.intel.com/"},
		labels:    []string{model.Intel.Present},
		maybe:     []string{pci + "0300_8086.present", pci + "0380_8086.present"},
	}
	amd = &vendor{
		name: "amd", title: "AMD", plugins: []component{amdPlugin}, validator: "amd-validator",
		resources: []string{"amd.com/"},
		labels:    []string{model.AMD.Present, names.NFDPrefix + "amd-vgpu", pci + "1200_1002.present"},
		maybe:     []string{pci + "0300_1002.present", pci + "0380_1002.present"},
	}
	vendors = []*vendor{nvidia, intel, amd}
)

func (v *vendor) isGPU(name corev1.ResourceName) bool {
	return !strings.HasSuffix(string(name), "monitoring") &&
		slices.ContainsFunc(v.resources, func(prefix string) bool { return strings.HasPrefix(string(name), prefix) })
}

func (v *vendor) count(list corev1.ResourceList) (count int64) {
	for name, quantity := range list {
		if v.isGPU(name) {
			count += quantity.Value()
		}
	}
	return count
}

// sign is what shows that a node has a GPU.
type sign struct {
	text string
	sure bool
}

func (v *vendor) sign(n *node) sign {
	for _, label := range v.labels {
		if n.Labels[label] == "true" {
			return sign{"the label " + label, true}
		}
	}
	instance := n.Labels[corev1.LabelInstanceTypeStable]
	switch {
	case v.count(n.Status.Capacity) > 0:
		return sign{"its capacity", true}
	case n.Labels["karpenter.k8s.aws/instance-gpu-manufacturer"] == v.name, instance != "" && instanceHas(n, v):
		return sign{"its instance type", true}
	}
	for _, taint := range n.Spec.Taints {
		if v.isGPU(corev1.ResourceName(taint.Key)) {
			return sign{text: "the taint " + taint.Key}
		}
	}
	for key := range n.Labels {
		if v == nvidia && strings.HasPrefix(key, "extensions.talos.dev/nvidia-container-toolkit") {
			return sign{text: "its Talos extensions"}
		}
	}
	return sign{}
}

func instanceHas(n *node, v *vendor) bool {
	described, _ := nodes.Describe([]*corev1.Node{n.Node})
	gpu := described[0].GPU(model.VendorNamed(v.name))
	return gpu != nil && gpu.Sign == "its instance type"
}
