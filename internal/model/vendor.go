// Package model states, as data, what each GPU vendor and each component is.
// The renderer and every tool take those facts from here.
package model

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Vendor is a maker of GPUs, and how those show on a node.
type Vendor struct {
	// Name is its key in a spec, and Title is its name in a sentence.
	Name, Title string
	// Present is the node label that the vendor's own tools use, and that our NFD sets.
	Present string

	// PCIVendor and PCIClasses identify its GPUs on the bus.
	PCIVendor  string
	PCIClasses []string
	// IntegratedClasses are those of the classes that may also be a CPU's graphics, which nobody means to use.
	IntegratedClasses []string
	// Modules are kernel modules of which a GPU node must have one, if any are listed.
	Modules []string
	// DevicePrefix, if set, starts a label <class>-<device>.present for each kind of GPU.
	DevicePrefix string
	// OtherNFD are further labels, without NFD's prefix, that someone else's NFD sets on a GPU node.
	OtherNFD []string
	// CloudName is what Karpenter and the clouds' labels call the vendor, if they know it.
	CloudName string
	// InstanceTypes is a regular expression for the types of AWS, Azure and Google Cloud that have its GPUs.
	InstanceTypes string
	// Architectures are those that its images are built for. None means all.
	Architectures []string

	// Domain starts the names of its resources, and of the taints that people name after them.
	Domain string
	// Whole are the resources for a whole GPU, without the domain.
	Whole []string
	// Parts start the names of the resources for a part of a GPU, without the domain.
	Parts []string
	// DRADriver is the name of its DRA driver, and of the DeviceClass for a whole GPU.
	DRADriver string
	// PartClasses are its DeviceClasses for a part of a GPU.
	PartClasses []string

	// OptOuts are node labels, each with the values by which a node's owner keeps all of the vendor's pods away.
	OptOuts map[string][]string
}

// The vendors.
var (
	NVIDIA = &Vendor{
		Name: "nvidia", Title: "NVIDIA", Present: "nvidia.com/gpu.present",
		// Class 0680 is left out, since it is an NVSwitch.
		PCIVendor: "10de", PCIClasses: []string{"0300", "0302"},
		OtherNFD:  []string{"pci-10de.present"},
		CloudName: "nvidia",
		InstanceTypes: `(g[2356-9][a-z]*|g4dn|gr\d[a-z]*|p\d[a-z0-9-]*)\.\w+|Standard_N[CDV]\w+_(T4|A10|A100|H100|H200)_v\d|` +
			`(a[234]|g2)-(highgpu|ultragpu|megagpu|standard)-\w+`,
		Domain: "nvidia.com/", Whole: []string{"gpu"}, Parts: []string{"mig-"},
		DRADriver: "gpu.nvidia.com", PartClasses: []string{"mig.nvidia.com"},
		OptOuts: map[string][]string{
			names.DeployPrefix + "operands":  {"false"},
			"nvidia.com/gpu.workload.config": {"vm-passthrough", "vm-vgpu"},
		},
	}
	Intel = &Vendor{
		Name: "intel", Title: "Intel", Present: "intel.feature.node.kubernetes.io/gpu",
		// Class 1200 is left out, since for Intel it is the NPU.
		PCIVendor: "8086", PCIClasses: []string{"0300", "0380"}, IntegratedClasses: []string{"0300", "0380"},
		Modules:       []string{"i915", "xe"},
		DevicePrefix:  "gpu.intel.com/device-id.",
		Architectures: []string{"amd64"},
		Domain:        "gpu.intel.com/", Whole: []string{"i915", "xe"},
		DRADriver: "gpu.intel.com",
	}
	AMD = &Vendor{
		Name: "amd", Title: "AMD", Present: names.NFDPrefix + "amd-gpu",
		// Class 1200 is the MI300 series. AMD's own list of device IDs would miss each new card.
		PCIVendor: "1002", PCIClasses: []string{"0300", "0380", "1200"}, IntegratedClasses: []string{"0300", "0380"},
		OtherNFD:      []string{"amd-vgpu"},
		CloudName:     "amd",
		InstanceTypes: `g4ad\.\w+|Standard_N\w+_MI300X_v\d`,
		Architectures: []string{"amd64"},
		Domain:        "amd.com/", Whole: []string{"gpu"}, Parts: []string{"spx_nps", "dpx_nps", "tpx_nps", "qpx_nps", "cpx_nps"},
		DRADriver: "gpu.amd.com",
	}

	// Vendors lists them all, in the order in which they are reported.
	Vendors = []*Vendor{NVIDIA, Intel, AMD}
)

func (v *Vendor) String() string { return v.Name }

// VendorNames lists the vendors as a spec calls them.
func VendorNames() []string { return lists.Map(Vendors, (*Vendor).String) }

// VendorOf returns the vendor whose GPUs a resource stands for, or nil.
func VendorOf(resource corev1.ResourceName) *Vendor {
	return lists.First(Vendors, func(v *Vendor) bool { return v.IsGPU(resource) })
}

// VendorOfClass returns the vendor whose GPUs a DeviceClass stands for, or nil.
func VendorOfClass(class string) *Vendor {
	return lists.First(Vendors, func(v *Vendor) bool {
		return class != "" && class == v.DRADriver || slices.Contains(v.PartClasses, class)
	})
}

// Resource is the full name of one of the vendor's resources.
func (v *Vendor) Resource(name string) corev1.ResourceName {
	return corev1.ResourceName(v.Domain + name)
}

// WholeGPUs are the resources for a whole GPU.
func (v *Vendor) WholeGPUs() []corev1.ResourceName { return lists.Map(v.Whole, v.Resource) }

// IsGPU reports whether a resource is one of the vendor's GPUs or a part of one, under any suffix that sharing adds.
// The same domain also has network cards, and Intel's resources for monitoring.
func (v *Vendor) IsGPU(resource corev1.ResourceName) bool {
	name, inDomain := strings.CutPrefix(string(resource), v.Domain)
	starts := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return inDomain && !strings.HasSuffix(name, "monitoring") && (slices.ContainsFunc(v.Whole, starts) || slices.ContainsFunc(v.Parts, starts))
}

// Count adds up the vendor's GPUs in a list of resources.
func (v *Vendor) Count(list corev1.ResourceList) (count int64) {
	for name, quantity := range list {
		if v.IsGPU(name) {
			count += quantity.Value()
		}
	}
	return count
}
