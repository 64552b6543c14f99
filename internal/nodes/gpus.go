package nodes

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/names"
)

// The vendors, as a spec calls them.
const (
	NVIDIA = "nvidia"
	Intel  = "intel"
	AMD    = "amd"
)

// GPU is a vendor whose GPUs a node has.
type GPU struct {
	Vendor string
	// Sign says what shows them, such as "its instance type".
	Sign string
}

// Vendor is how a vendor's GPUs show on a node.
type Vendor struct {
	Name string
	// Present is the label that our NFD sets.
	Present string
	// Domain starts the names of its resources, and of the taints that people name after them.
	Domain string
	// pciLabels are other NFDs' labels, without their prefix.
	pciLabels string
	// instanceTypes are those of AWS, Azure and Google Cloud.
	instanceTypes string
}

// Vendors lists them all.
var Vendors = []Vendor{
	{
		NVIDIA, names.NVIDIAPresent, "nvidia.com/", `pci-(030[02]_)?10de(_\w+)?\.present`,
		`(g[2356-9][a-z]*|g4dn|gr\d[a-z]*|p\d[a-z0-9-]*)\.\w+|Standard_N[CDV]\w+_(T4|A10|A100|H100|H200)_v\d|(a[234]|g2)-(highgpu|ultragpu|megagpu|standard)-\w+`,
	},
	{Intel, names.IntelPresent, "gpu.intel.com/", `pci-03[08]0_8086(_\w+)?\.present`, ""},
	{AMD, names.AMDPresent, "amd.com/", `pci-(03[08]0|1200)_1002(_\w+)?\.present|amd-vgpu`, `g4ad\.\w+|Standard_N\w+_MI300X_v\d`},
}

type vendorPatterns struct{ pciLabels, instanceTypes *regexp.Regexp }

var patterns = sync.OnceValue(func() map[string]vendorPatterns {
	all := map[string]vendorPatterns{}
	for _, v := range Vendors {
		all[v.Name] = vendorPatterns{regexp.MustCompile(`^(?:` + v.pciLabels + `)$`), regexp.MustCompile(`^(?:` + v.instanceTypes + `)$`)}
	}
	return all
})

const gkeAccelerator = "cloud.google.com/gke-accelerator"

// findGPUs takes a taint or an extension, which prove no GPU, as a sign only where nothing better is known.
func findGPUs(n *Node, extended []string) []GPU {
	var gpus []GPU
	for _, v := range Vendors {
		if sign := v.sign(n); sign != "" {
			gpus = append(gpus, GPU{v.Name, sign})
		}
	}
	// Every AWS type with a GPU is known above.
	if n.HasNFD || gpus != nil || strings.HasSuffix(n.Labels[corev1.LabelInstanceTypeStable], "large") ||
		strings.HasSuffix(n.Labels[corev1.LabelInstanceTypeStable], ".medium") {
		return gpus
	}
	for _, v := range Vendors {
		if slices.Contains(extended, v.Name) {
			gpus = append(gpus, GPU{v.Name, "an extension of its OS"})
		} else if slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, v.Domain) }) {
			gpus = append(gpus, GPU{v.Name, "a taint"})
		}
	}
	return gpus
}

func (v Vendor) sign(n *Node) string {
	if n.Labels[v.Present] == "true" {
		return "its label"
	}
	for key, value := range n.Labels {
		if feature, is := strings.CutPrefix(key, names.NFDPrefix); is && value == "true" && patterns()[v.Name].pciLabels.MatchString(feature) {
			return "NFD's PCI labels"
		}
	}
	for name, amount := range n.Status.Allocatable {
		if v.Owns(name) && !amount.IsZero() {
			return "its allocatable resources"
		}
	}
	platform := []string{
		n.Labels["karpenter.k8s.aws/instance-gpu-manufacturer"], n.Labels["eks.amazonaws.com/instance-gpu-manufacturer"],
		n.Labels["kubernetes.azure.com/accelerator"], strings.Split(n.Labels[gkeAccelerator], "-")[0],
	}
	if slices.Contains(platform, v.Name) {
		return "the platform's labels"
	}
	if InstanceHas(n.Labels[corev1.LabelInstanceTypeStable], v.Name) {
		return "its instance type"
	}
	return ""
}

// InstanceHas reports whether a cloud's instance type is known to have a vendor's GPUs.
func InstanceHas(instanceType, vendor string) bool {
	return instanceType != "" && patterns()[vendor].instanceTypes.MatchString(instanceType)
}

// Owns reports whether a resource is one of the vendor's GPUs. NVIDIA's and AMD's network cards share their domains.
func (v Vendor) Owns(resource corev1.ResourceName) bool {
	name, inDomain := strings.CutPrefix(string(resource), v.Domain)
	return inDomain && (v.Name == Intel || strings.HasPrefix(name, "gpu") || strings.HasPrefix(name, "mig-") || strings.Contains(name, "px_nps"))
}

// Has reports whether the node has a vendor's GPUs.
func (n *Node) Has(vendor string) bool {
	return slices.ContainsFunc(n.GPUs, func(g GPU) bool { return g.Vendor == vendor })
}

// OwnPlugin names the platform that runs a device plugin of its own for the node's GPUs, if one does.
func (n *Node) OwnPlugin(vendor string) string {
	image := n.Status.NodeInfo.OSImage
	switch {
	case n.Labels["eks.amazonaws.com/compute-type"] == "auto":
		return "EKS Auto Mode"
	case vendor != NVIDIA:
	case n.OS.ID == "bottlerocket" && (image == "" || strings.Contains(image, "nvidia")):
		return "Bottlerocket"
	case n.Labels[gkeAccelerator] != "" && n.Labels["gke-no-default-nvidia-gpu-device-plugin"] != "true":
		return "GKE"
	}
	return ""
}
