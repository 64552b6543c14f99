package nodes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/marks"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// GPU is a vendor whose GPUs a node has.
type GPU struct {
	Vendor *model.Vendor
	// Sign says what shows them, such as "its instance type".
	Sign string
	// Sure is false if that sign is also seen on nodes that have no GPU, or only one that is built into the CPU.
	Sure bool
	// MaybeIntegrated is the second of those cases: the bus shows graphics, but they may be the CPU's own.
	MaybeIntegrated bool
}

func sure(v *model.Vendor, sign string) GPU { return GPU{Vendor: v, Sign: sign, Sure: true} }

// findGPUs takes a taint or an extension, which prove no GPU, as a sign only where nothing better is known.
func (n *Node) findGPUs(extended []string) []GPU {
	gpus := lists.Where(lists.Map(model.Vendors, n.sign), func(gpu GPU) bool { return gpu.Sign != "" })
	// The model knows every type of AWS that has a GPU, so any other has none.
	instanceType := n.Labels[corev1.LabelInstanceTypeStable]
	if n.HasNFD || gpus != nil || strings.HasSuffix(instanceType, "large") || strings.HasSuffix(instanceType, ".medium") {
		return gpus
	}
	for _, v := range model.Vendors {
		if slices.Contains(extended, v.Name) {
			gpus = append(gpus, GPU{Vendor: v, Sign: "an extension of its OS"})
		} else if i := slices.IndexFunc(n.Spec.Taints, func(t corev1.Taint) bool { return v.IsGPU(corev1.ResourceName(t.Key)) }); i >= 0 {
			gpus = append(gpus, GPU{Vendor: v, Sign: "the taint " + n.Spec.Taints[i].Key})
		}
	}
	return gpus
}

func (n *Node) sign(v *model.Vendor) GPU {
	onBus, onlyIntegrated := pciLabels(n, v)
	switch {
	case n.Labels[v.Present] == "true":
		return sure(v, "the label "+v.Present)
	case v.DevicePrefix != "" && n.HasLabelUnder(v.DevicePrefix):
		return sure(v, "the labels "+v.DevicePrefix+"*")
	case onBus && !onlyIntegrated:
		return sure(v, "NFD's PCI labels")
	case v.Count(n.Status.Capacity) > 0 || v.Count(n.Status.Allocatable) > 0:
		return sure(v, "the resources that it has")
	case n.platformShows(v):
		return sure(v, "the platform's labels")
	case v.InstanceTypes != "" && pattern(v.InstanceTypes).MatchString(n.Labels[corev1.LabelInstanceTypeStable]):
		return sure(v, "its instance type")
	case n.Board != nil && n.Board.Vendor == v && n.Board.AlwaysHasGPU:
		return sure(v, "its kernel")
	case onBus:
		return GPU{Vendor: v, Sign: "NFD's PCI labels", MaybeIntegrated: true}
	}
	return GPU{}
}

func (n *Node) platformShows(v *model.Vendor) bool {
	return v.CloudName != "" && slices.ContainsFunc(names.CloudGPULabels, func(key string) bool { return n.Labels[key] == v.CloudName }) ||
		v == model.NVIDIA && slices.ContainsFunc(n.known.profiles, func(p *spec.Profile) bool {
			return len(p.NVIDIA.GPULabels) > 0 && marks.All(p.NVIDIA.GPULabels, n.Labels)
		})
}

// HidesFromNFD reports whether the node is a board on whose bus NFD cannot be expected to find a vendor's GPU.
func (n *Node) HidesFromNFD(vendor *model.Vendor) bool {
	if n.Board == nil || n.Board.Vendor != vendor {
		return false
	}
	onBus, _ := pciLabels(n, vendor)
	return !onBus
}

// pciLabels reads the labels pci-[CLASS_]VENDOR[_DEVICE].present, whose parts depend on how that NFD is set up.
func pciLabels(n *Node, v *model.Vendor) (found, onlyIntegrated bool) {
	for key, value := range n.Labels {
		feature, isNFDs := strings.CutPrefix(key, names.NFDPrefix)
		if !isNFDs || value != "true" {
			continue
		}
		id, isPCI := strings.CutPrefix(strings.TrimSuffix(feature, ".present"), "pci-")
		head, rest, _ := strings.Cut(id, "_")
		switch {
		case slices.Contains(v.OtherNFD, feature), isPCI && head == v.PCIVendor && slices.Contains(v.OtherNFD, "pci-"+head+".present"):
			return true, false
		case !isPCI || !slices.Contains(v.PCIClasses, head) || !strings.HasPrefix(rest, v.PCIVendor):
		case slices.Contains(v.IntegratedClasses, head):
			found = true
		default:
			return true, false
		}
	}
	return found, found
}

// GPU returns what shows that the node has a vendor's GPUs, or nil if nothing does.
func (n *Node) GPU(vendor *model.Vendor) *GPU {
	if i := slices.IndexFunc(n.GPUs, func(g GPU) bool { return g.Vendor == vendor }); i >= 0 {
		return &n.GPUs[i]
	}
	return nil
}

// Has reports whether the node has a vendor's GPUs.
func (n *Node) Has(vendor *model.Vendor) bool { return n.GPU(vendor) != nil }

// Declare takes someone's word that the node has a vendor's GPUs, such as that of a spec's detect.
func (n *Node) Declare(vendor *model.Vendor, sign string) {
	if known := n.GPU(vendor); known == nil {
		n.GPUs = append(n.GPUs, sure(vendor, sign))
		slices.SortFunc(n.GPUs, func(a, b GPU) int {
			return slices.Index(model.Vendors, a.Vendor) - slices.Index(model.Vendors, b.Vendor)
		})
	} else if !known.Sure {
		*known = sure(vendor, sign)
	}
}

// Detect declares a vendor's GPUs if the node has the labels of a spec's detect, which may be empty.
func (n *Node) Detect(vendor *model.Vendor, detect map[string]string) {
	if len(detect) > 0 && labels.SelectorFromSet(detect).Matches(labels.Set(n.Labels)) {
		n.Declare(vendor, vendor.Name+".detect")
	}
}

// VendorNames lists the vendors of the node's GPUs, as a spec calls them.
func (n *Node) VendorNames() []string {
	return lists.Map(n.GPUs, func(gpu GPU) string { return gpu.Vendor.Name })
}
